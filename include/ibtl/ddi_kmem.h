/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory, and caches of objects. All of it can be registered. */
#ifndef _IBTL_DDI_KMEM_H
#define _IBTL_DDI_KMEM_H

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <ibtl/ddi_time.h>

#define PAGESIZE	PAGE_SIZE
#define KM_SLEEP	0
#define KM_NOSLEEP	0x1

typedef struct ddi_kmem_cache {
	size_t size;
	int (*constructor)(void *object, void *arg, int flags);
	void (*destructor)(void *object, void *arg);
	void *arg;
} kmem_cache_t;

static inline void *ddi_kvmalloc(size_t size, gfp_t gfp)
{
	return size > INT_MAX ? __vmalloc(size, gfp) : kvmalloc(size, gfp);
}

/*
 * Drivers ask for whole pools with KM_NOSLEEP, meaning that the call may fail, and only vmalloc()
 * has so much. Not every kernel can tell that a spinlock is held, so smaller blocks never sleep.
 */
static inline void *ddi_alloc_nosleep(size_t size, gfp_t gfp)
{
	void *block = size <= KMALLOC_MAX_SIZE ? kmalloc(size, GFP_ATOMIC | gfp) : NULL;

	if (block || size <= PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)
		return block;
	if (preempt_count() || irqs_disabled() || rcu_preempt_depth() ||
	    size >> PAGE_SHIFT > si_mem_available())
		return NULL;
	return ddi_kvmalloc(size, GFP_KERNEL | gfp);
}

/* @gfp is __GFP_ZERO or 0. */
static inline void *ddi_alloc(size_t size, int flags, gfp_t gfp)
{
	void *block;

	if (!size)
		return NULL;
	if (flags & KM_NOSLEEP)
		return ddi_alloc_nosleep(size, gfp | __GFP_NOWARN);

	/* No driver checks the result, and __GFP_NOFAIL does not cover every size. */
	while (!(block = ddi_kvmalloc(size, GFP_KERNEL | gfp | __GFP_NOWARN))) {
		/* Without that flag, vmalloc() gives up at once for a task that has been killed. */
		block = fatal_signal_pending(current) ?
			__vmalloc(size, GFP_KERNEL | gfp | __GFP_NOFAIL) : NULL;
		if (block)
			break;
		delay(HZ / 10);
	}
	return block;
}

static inline void *kmem_alloc(size_t size, int flags)
{
	return ddi_alloc(size, flags, 0);
}

static inline void *kmem_zalloc(size_t size, int flags)
{
	return ddi_alloc(size, flags, __GFP_ZERO);
}

static inline void kmem_free(void *block, size_t size)
{
	kvfree(block);
}

static inline void bzero(void *block, size_t size)
{
	memset(block, 0, size);
}

static inline void bcopy(const void *from, void *to, size_t size)
{
	memmove(to, from, size);
}

/*
 * Objects come from kmem_alloc(), since a cache of Linux's has no destructor, and warns of a name
 * that is used twice. @align is at most a page.
 */
static inline kmem_cache_t *
ddi_kmem_cache_create(const char *name, size_t size, size_t align,
		      int (*constructor)(void *, void *, int), void (*destructor)(void *, void *),
		      void (*reclaim)(void *), void *arg, void *source, int flags)
{
	kmem_cache_t *cache = kmem_alloc(sizeof(*cache), KM_SLEEP);

	/* kmalloc() aligns a power of two to its size. */
	if (align > ARCH_KMALLOC_MINALIGN)
		size = roundup_pow_of_two(max(size, align));
	*cache = (kmem_cache_t){ size, constructor, destructor, arg };
	return cache;
}

static inline void *ddi_kmem_cache_alloc(kmem_cache_t *cache, int flags)
{
	void *object = kmem_alloc(cache->size, flags);

	if (!object || !cache->constructor || !cache->constructor(object, cache->arg, flags))
		return object;
	kvfree(object);
	return NULL;
}

static inline void ddi_kmem_cache_free(kmem_cache_t *cache, void *object)
{
	if (cache->destructor)
		cache->destructor(object, cache->arg);
	kvfree(object);
}

static inline void ddi_kmem_cache_destroy(kmem_cache_t *cache)
{
	kvfree(cache);
}

#endif /* _IBTL_DDI_KMEM_H */
