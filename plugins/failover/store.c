#include "plugins/failover/store.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/file.h"

#define FILE_NAME "nvl72_failover"
#define MAX_FILE_MB 64

static struct {
	pthread_mutex_t lock;
	pthread_cond_t work;
	pthread_t thread;
	void (*written)(void);
	char *folder;
	char *path;
	char *new_path;
	char *text;
	uint64_t version;
	_Atomic uint64_t written_version;
	bool stopping;
} store = {.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};

static void replace_file(const char *text)
{
	struct diag diag = {0};

	if (!file_replace(store.path, text, true, &diag))
		error("nvl72: %s; failovers go on, but a restart of slurmctld would interrupt them",
		      diag.error);
}

static void *run_store(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&store.lock);
	while (store.text || !store.stopping) {
		char *text = store.text;
		uint64_t version = store.version;

		if (!text) {
			pthread_cond_wait(&store.work, &store.lock);
			continue;
		}
		store.text = NULL;
		pthread_mutex_unlock(&store.lock);
		replace_file(text);
		store.written_version = version;
		store.written();
		free(text);
		pthread_mutex_lock(&store.lock);
	}
	pthread_mutex_unlock(&store.lock);
	return NULL;
}

void store_start(void (*written)(void))
{
	store.written = written;
	store.folder = alloc_string(slurm_conf.state_save_location);
	store.path = alloc_format("%s/" FILE_NAME, store.folder);
	store.new_path = alloc_format("%s" FILE_NEW_SUFFIX, store.path);
	if (pthread_create(&store.thread, NULL, run_store, NULL) != 0)
		fatal("nvl72: cannot start the thread that saves failovers");
}

void store_stop(void)
{
	pthread_mutex_lock(&store.lock);
	store.stopping = true;
	pthread_cond_signal(&store.work);
	pthread_mutex_unlock(&store.lock);
	pthread_join(store.thread, NULL);
	free(store.folder);
	free(store.path);
	free(store.new_path);
}

static struct failover_record *read_file(const char *path, uint32_t *count, struct diag *diag)
{
	size_t size = 0;
	char *text = file_read(path, MAX_FILE_MB, &size, NOWHERE, diag);

	if (!text)
		return NULL;

	struct failover_record *records = records_decode(text, count, diag);

	free(text);
	return records;
}

static void set_aside(const char *cause)
{
	char *aside = alloc_format("%s.damaged", store.path);
	const char *fate = "is set aside as";

	if (rename(store.path, aside) != 0)
		fate = "could not be renamed to";
	error("nvl72: the failover record %s is damaged: %s. It %s %s; jobs that were failing over "
	      "may queue as usual",
	      store.path, cause, fate, aside);
	free(aside);
}

struct failover_record *store_read(uint32_t *count)
{
	struct diag diag = {0};
	/* A whole new file is the later one: the controller died while it waited for the disk. */
	struct failover_record *records = read_file(store.new_path, count, &diag);

	if (!records && (access(store.path, F_OK) == 0 || errno != ENOENT)) {
		records = read_file(store.path, count, &diag);
		if (!records)
			set_aside(diag.error);
	}
	if (!records)
		*count = 0;
	return records;
}

int64_t store_node_state_saved_ms(void)
{
	char *path = alloc_format("%s/node_state", store.folder);
	struct stat status;
	bool exists = stat(path, &status) == 0;

	free(path);
	if (!exists)
		return 0;
	return (int64_t)status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
}

uint64_t store_write(char *text)
{
	pthread_mutex_lock(&store.lock);
	free(store.text);
	store.text = text;

	uint64_t version = ++store.version;

	pthread_cond_signal(&store.work);
	pthread_mutex_unlock(&store.lock);
	return version;
}

bool store_has_written(uint64_t version)
{
	return store.written_version >= version;
}
