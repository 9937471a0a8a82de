/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Arenas, which share out ranges of addresses and never touch them. Each range has a bitmap, as in
 * a gen_pool, which not every kernel is built with.
 */
#ifndef _IBTL_DDI_VMEM_H
#define _IBTL_DDI_VMEM_H

#include <linux/bitmap.h>
#include <linux/wait.h>
#include <ibtl/ddi_kmem.h>

#define VM_SLEEP	KM_SLEEP
#define VM_NOSLEEP	KM_NOSLEEP
#define VM_FIRSTFIT	0x200

typedef struct ddi_vmem {
	size_t quantum;
	spinlock_t lock;		/* the spans and their bits */
	struct list_head spans;
	wait_queue_head_t has_room;
} vmem_t;

struct ddi_span {
	struct list_head node;
	unsigned long base;
	unsigned long quanta;
	unsigned long used[];
};

/* Returns @base, or NULL. */
static inline void *vmem_add(vmem_t *arena, void *base, size_t size, int flags)
{
	unsigned long irq_flags, quanta = size / arena->quantum;
	struct ddi_span *span;

	span = kmem_zalloc(struct_size(span, used, BITS_TO_LONGS(quanta)), flags);
	if (!span)
		return NULL;

	span->base = (unsigned long)base;
	span->quanta = quanta;
	spin_lock_irqsave(&arena->lock, irq_flags);
	list_add_tail(&span->node, &arena->spans);
	spin_unlock_irqrestore(&arena->lock, irq_flags);
	wake_up_all(&arena->has_room);
	return base;
}

static inline void vmem_destroy(vmem_t *arena)
{
	struct ddi_span *span, *next;

	list_for_each_entry_safe(span, next, &arena->spans, node)
		kvfree(span);
	kvfree(arena);
}

/* An arena cannot draw on another, so it is NULL if there is a @source. */
static inline vmem_t *vmem_create(const char *name, void *base, size_t size, size_t quantum,
				  void *import, void *release, vmem_t *source, size_t cache_max,
				  int flags)
{
	vmem_t *arena = source || !quantum ? NULL : kmem_alloc(sizeof(*arena), flags);

	if (!arena)
		return NULL;

	arena->quantum = quantum;
	spin_lock_init(&arena->lock);
	INIT_LIST_HEAD(&arena->spans);
	init_waitqueue_head(&arena->has_room);
	if (!size || vmem_add(arena, base, size, flags))
		return arena;
	vmem_destroy(arena);
	return NULL;
}

static inline void *ddi_vmem_take(vmem_t *arena, unsigned long quanta)
{
	unsigned long irq_flags, first, address = 0;
	struct ddi_span *span;

	spin_lock_irqsave(&arena->lock, irq_flags);
	list_for_each_entry(span, &arena->spans, node) {
		if (quanta > span->quanta)
			continue;
		first = bitmap_find_next_zero_area(span->used, span->quanta, 0, quanta, 0);
		if (first < span->quanta) {
			bitmap_set(span->used, first, quanta);
			address = span->base + first * arena->quantum;
			break;
		}
	}
	spin_unlock_irqrestore(&arena->lock, irq_flags);
	return (void *)address;
}

/* The first range that fits. With VM_SLEEP it waits until there is one. */
static inline void *vmem_alloc(vmem_t *arena, size_t size, int flags)
{
	unsigned long quanta = DIV_ROUND_UP(size, arena->quantum);
	void *range;

	if (!quanta)
		return NULL;
	if (flags & VM_NOSLEEP)
		return ddi_vmem_take(arena, quanta);
	wait_event_idle(arena->has_room, (range = ddi_vmem_take(arena, quanta)));
	return range;
}

static inline void vmem_free(vmem_t *arena, void *range, size_t size)
{
	unsigned long irq_flags, first, quanta = DIV_ROUND_UP(size, arena->quantum);
	struct ddi_span *span;

	spin_lock_irqsave(&arena->lock, irq_flags);
	list_for_each_entry(span, &arena->spans, node) {
		first = ((unsigned long)range - span->base) / arena->quantum;
		if (first < span->quanta && !WARN_ON_ONCE(quanta > span->quanta - first))
			bitmap_clear(span->used, first, quanta);
	}
	spin_unlock_irqrestore(&arena->lock, irq_flags);
	wake_up_all(&arena->has_room);
}

#endif /* _IBTL_DDI_VMEM_H */
