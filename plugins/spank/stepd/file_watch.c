#include "plugins/spank/stepd/file_watch.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"

struct file_watch file_watch_create(const char *pattern, const char *folder)
{
	if (pattern[0] == '/')
		return (struct file_watch){.pattern = alloc_string(pattern)};

	char *escaped = alloc_array(2 * strlen(folder) + 1, 1), *end = escaped;

	for (; *folder; folder++) {
		if (strchr("*?[\\", *folder))
			*end++ = '\\';
		*end++ = *folder;
	}

	struct file_watch watch = {.pattern = alloc_format("%s/%s", escaped, pattern)};

	free(escaped);
	return watch;
}

/* Without a path if it is gone or empty. */
static struct watched_file look_at(char *path)
{
	struct stat status;

	if (!path || stat(path, &status) != 0 || (S_ISREG(status.st_mode) && !status.st_size))
		return (struct watched_file){0};
	return (struct watched_file){path,
				     (int64_t)((uint64_t)status.st_mtim.tv_sec * 1000000000) +
					     status.st_mtim.tv_nsec,
				     status.st_size};
}

static struct watched_file find_newest(const char *pattern)
{
	struct watched_file newest = {0};
	glob_t found = {0};

	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct watched_file file = look_at(found.gl_pathv[i]);

		if (file.changed_ns > newest.changed_ns)
			newest = file;
	}
	if (newest.path)
		newest.path = alloc_string(newest.path);
	globfree(&found);
	return newest;
}

char *file_watch_look(struct file_watch *watch)
{
	struct watched_file before = watch->candidate, now = look_at(before.path);
	bool has_settled = now.changed_ns == before.changed_ns && now.size == before.size;

	watch->candidate = find_newest(watch->pattern);
	if (!watch->has_looked)
		watch->known_ns = watch->candidate.changed_ns;
	watch->has_looked = true;
	if (has_settled && before.changed_ns > watch->known_ns) {
		watch->known_ns = before.changed_ns;
		return before.path;
	}
	free(before.path);
	return NULL;
}
