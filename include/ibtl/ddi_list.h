/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists. They take and give objects, and a walk ends at NULL. */
#ifndef _IBTL_DDI_LIST_H
#define _IBTL_DDI_LIST_H

#include <linux/list.h>

typedef struct list_head list_node_t;

typedef struct ddi_list {
	struct list_head head;
	size_t offset;			/* of the list_node_t in each object */
} list_t;

static inline struct list_head *ddi_list_node(const list_t *list, void *object)
{
	return object + list->offset;
}

static inline void *ddi_list_object(const list_t *list, struct list_head *node)
{
	return node == &list->head ? NULL : (void *)node - list->offset;
}

static inline void list_create(list_t *list, size_t object_size, size_t offset)
{
	INIT_LIST_HEAD(&list->head);
	list->offset = offset;
}

static inline void list_destroy(list_t *list)
{
}

static inline void list_insert_head(list_t *list, void *object)
{
	list_add(ddi_list_node(list, object), &list->head);
}

static inline void list_insert_tail(list_t *list, void *object)
{
	list_add_tail(ddi_list_node(list, object), &list->head);
}

static inline void list_remove(list_t *list, void *object)
{
	list_del(ddi_list_node(list, object));
}

static inline void *list_head(const list_t *list)
{
	return ddi_list_object(list, list->head.next);
}

static inline void *list_tail(const list_t *list)
{
	return ddi_list_object(list, list->head.prev);
}

static inline void *list_next(const list_t *list, void *object)
{
	return ddi_list_object(list, ddi_list_node(list, object)->next);
}

static inline void *list_prev(const list_t *list, void *object)
{
	return ddi_list_object(list, ddi_list_node(list, object)->prev);
}

static inline int list_is_empty(const list_t *list)
{
	return list_empty(&list->head);
}

#endif /* _IBTL_DDI_LIST_H */
