/*
 * Threads for work that may block. All of srackd's state belongs to the main thread: `run` touches
 * only its own data, on another thread, and `done` then takes the result in on the main one.
 */
#ifndef NVL72_SRACKD_RUNTIME_WORKERS_H
#define NVL72_SRACKD_RUNTIME_WORKERS_H

#include <event2/event.h>
#include <stdbool.h>

typedef void task_step(void *data);

bool workers_start(struct event_base *base);

/* Calls to slurmctld run one after another, so each sees what those before it did. */
void workers_queue(task_step *run, task_step *done, void *data);

/* Writes to StateSaveLocation run one after another too, on another thread. */
void workers_use_disk(task_step *run, task_step *done, void *data);

/* Checks of credentials share a few threads. */
void workers_authenticate(task_step *run, task_step *done, void *data);

/* On a thread of its own. False if there is none to be had; neither step then runs. */
bool workers_spawn(task_step *run, task_step *done, void *data);

#endif
