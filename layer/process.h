/* What the layer needs as a guest in someone else's process. */
#pragma once

#include "util/arena.h"

#include <pthread.h>
#include <sys/types.h>

#define MILLISECONDS(count) (UINT64_C(1000000) * (count))

/* This lock guards the background work: sessions, queues and caches. A device has its own, and no thread
 * holds both. Each is held only to look things up and to link them: never during I/O, a compile or a call
 * down the chain. */
void process_lock(void);
void process_unlock(void);
void process_wait(pthread_cond_t *condition);
/* Returns false once process_now() has passed `deadline`. */
bool process_wait_until(pthread_cond_t *condition, uint64_t deadline);

/* Nanoseconds, never going back. */
uint64_t process_now(void);

/* Starts a thread that has a stack fit for the compiler and takes none of the game's signals. */
bool process_start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
/* Runs `function` on such a thread and waits for it, since a game's own may have a stack of 64 KiB. Returns
 * what it returned, or NULL if no thread could be started. */
void *process_call(void *(*function)(void *), void *argument);

/* Lowers the priority of a thread of ours; 0 is the calling one. */
void process_step_back(pid_t thread, int niceness);

/* In bytes; UINT64_MAX if there is no limit to speak of. */
uint64_t process_address_space_left(void);

/* Differs between any two builds of the layer. */
uint64_t process_build_hash(void);

/* Prints one line on standard error. */
void process_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
