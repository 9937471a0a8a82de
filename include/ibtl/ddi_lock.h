/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Mutexes and read-write locks. Both sleep, and both may be used zeroed. lockdep gives a lock the
 * class of the line that initialises it, or else of the line that first takes it.
 */
#ifndef _IBTL_DDI_LOCK_H
#define _IBTL_DDI_LOCK_H

#include <linux/bit_spinlock.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <ibtl/ddi_types.h>

typedef enum { MUTEX_DEFAULT, MUTEX_DRIVER } kmutex_type_t;
typedef enum { RW_DEFAULT, RW_DRIVER } krw_type_t;
typedef enum { RW_WRITER, RW_READER } krw_t;

/* Whether a lock has been initialised. */
struct ddi_once {
	unsigned long busy;
	bool done;
};

typedef struct ddi_mutex {
	struct mutex lock;		/* the driver's */
	struct task_struct *owner;
	/*
	 * mutex_unlock() uses the mutex after the next owner has it, who may be about to free it.
	 */
	spinlock_t exit_lock;
	struct ddi_once once;
} kmutex_t;

typedef struct ddi_rwlock {
	struct rw_semaphore rwsem;
	struct task_struct *writer;
	spinlock_t exit_lock;		/* as in a mutex */
	struct ddi_once once;
} krwlock_t;

#define ddi_lock_class()			\
({						\
	static struct lock_class_key __class;	\
						\
	&__class;				\
})

/* True for the one thread that must initialise the lock, and then call ddi_once_end(). */
static inline bool ddi_once_begin(struct ddi_once *once)
{
	/* Pairs with ddi_once_end(). */
	if (likely(smp_load_acquire(&once->done)))
		return false;

	bit_spin_lock(0, &once->busy);
	if (!once->done)
		return true;
	bit_spin_unlock(0, &once->busy);
	return false;
}

static inline void ddi_once_end(struct ddi_once *once)
{
	/* The lock is whole before another thread can use it. */
	smp_store_release(&once->done, true);
	bit_spin_unlock(0, &once->busy);
}

static inline kmutex_t *ddi_mutex_prepare(kmutex_t *mutex, const char *name,
					  struct lock_class_key *class)
{
	if (ddi_once_begin(&mutex->once)) {
		__mutex_init(&mutex->lock, name, class);
		spin_lock_init(&mutex->exit_lock);
		ddi_once_end(&mutex->once);
	}
	return mutex;
}

static inline void ddi_mutex_enter(kmutex_t *mutex)
{
	mutex_lock(&mutex->lock);
	WRITE_ONCE(mutex->owner, current);
}

static inline int ddi_mutex_tryenter(kmutex_t *mutex)
{
	if (!mutex_trylock(&mutex->lock))
		return 0;
	WRITE_ONCE(mutex->owner, current);
	return 1;
}

static inline void mutex_exit(kmutex_t *mutex)
{
	WRITE_ONCE(mutex->owner, NULL);
	spin_lock(&mutex->exit_lock);
	mutex_unlock(&mutex->lock);
	spin_unlock(&mutex->exit_lock);
}

/* By this thread. */
static inline int mutex_owned(const kmutex_t *mutex)
{
	return READ_ONCE(mutex->owner) == current;
}

/* Its owner may destroy it without leaving it first. */
static inline void ddi_mutex_destroy(kmutex_t *mutex)
{
	if (mutex_owned(mutex))
		mutex_exit(mutex);
	if (mutex->once.done)
		mutex_destroy(&mutex->lock);
	mutex->once.done = false;
}

#define ddi_mutex_init(mutex, name) \
	((void)ddi_mutex_prepare(memset(mutex, 0, sizeof(kmutex_t)), name, ddi_lock_class()))
#define mutex_enter(mutex) ddi_mutex_enter(ddi_mutex_prepare(mutex, #mutex, ddi_lock_class()))
#define mutex_tryenter(mutex) ddi_mutex_tryenter(ddi_mutex_prepare(mutex, #mutex, ddi_lock_class()))
#define MUTEX_HELD(mutex) mutex_owned(mutex)

static inline krwlock_t *ddi_rw_prepare(krwlock_t *lock, const char *name,
					struct lock_class_key *class)
{
	if (ddi_once_begin(&lock->once)) {
		__init_rwsem(&lock->rwsem, name, class);
		spin_lock_init(&lock->exit_lock);
		ddi_once_end(&lock->once);
	}
	return lock;
}

static inline void ddi_rw_enter(krwlock_t *lock, krw_t kind)
{
	if (kind == RW_READER) {
		down_read(&lock->rwsem);
	} else {
		down_write(&lock->rwsem);
		WRITE_ONCE(lock->writer, current);
	}
}

static inline void rw_exit(krwlock_t *lock)
{
	spin_lock(&lock->exit_lock);
	if (READ_ONCE(lock->writer) == current) {
		WRITE_ONCE(lock->writer, NULL);
		up_write(&lock->rwsem);
	} else {
		up_read(&lock->rwsem);
	}
	spin_unlock(&lock->exit_lock);
}

/* By any reader, or by this thread as the writer. */
static inline int rw_lock_held(krwlock_t *lock)
{
	const struct task_struct *writer = READ_ONCE(lock->writer);

	return writer ? writer == current : rwsem_is_locked(&lock->rwsem);
}

static inline int rw_read_locked(krwlock_t *lock)
{
	return rwsem_is_locked(&lock->rwsem) && !READ_ONCE(lock->writer);
}

static inline void rw_destroy(krwlock_t *lock)
{
	if (READ_ONCE(lock->writer) == current)
		rw_exit(lock);
}

#define rw_init(lock, ...) \
	((void)ddi_rw_prepare(memset(lock, 0, sizeof(krwlock_t)), #lock, ddi_lock_class()))
#define rw_enter(lock, kind) ddi_rw_enter(ddi_rw_prepare(lock, #lock, ddi_lock_class()), kind)

#endif /* _IBTL_DDI_LOCK_H */
