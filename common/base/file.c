#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_open_file(int fd, size_t most_mb, size_t *size, const char **problem)
{
	struct stat status;

	if (fstat(fd, &status) < 0) {
		*problem = strerror(errno);
		return NULL;
	}
	if (!S_ISREG(status.st_mode)) {
		*problem = "it is not a regular file";
		return NULL;
	}
	if ((size_t)status.st_size > most_mb << 20)
		return NULL;

	char *bytes = alloc_array((size_t)status.st_size + 1, 1);

	for (*size = 0; *size < (size_t)status.st_size;) {
		ssize_t got = read(fd, bytes + *size, (size_t)status.st_size - *size);

		if (got == 0)
			break;
		if (got > 0) {
			*size += (size_t)got;
		} else if (errno != EINTR) {
			*problem = strerror(errno);
			free(bytes);
			return NULL;
		}
	}
	return bytes;
}

char *file_read(const char *path, size_t most_mb, size_t *size, struct origin at, struct diag *diag)
{
	/* Opening a FIFO would otherwise wait for a writer. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem = NULL;
	char *bytes = NULL;

	if (fd < 0) {
		problem = strerror(errno);
	} else {
		bytes = read_open_file(fd, most_mb, size, &problem);
		close(fd);
	}
	if (problem)
		diag_fail_at(diag, at, "cannot read %s: %s", path, problem);
	else if (!bytes)
		diag_fail_at(diag, at, "cannot read %s: it is larger than %zu MB", path, most_mb);
	return bytes;
}

/* Replaces the text by its UTF-8, without the mark. Half a surrogate pair becomes a '?'. */
static void decode_utf16(char **text, size_t *size)
{
	iconv_t decoder = iconv_open("UTF-8", "UTF-16");
	size_t left = *size, room = 2 * *size;
	char *in = *text, *utf8 = alloc_array(room + 1, 1), *out = utf8;

	if ((intptr_t)decoder == -1)
		abort();
	while (iconv(decoder, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ) {
		*out++ = '?';
		in += 2;
		left -= 2;
	}
	iconv_close(decoder);
	free(*text);
	*text = utf8;
	*size = (size_t)(out - utf8);
}

/* Returns whether the text had a byte-order mark, which it then has no more. */
static bool strip_encoding(char **text, size_t *size)
{
	if (strncmp(*text, "\xef\xbb\xbf", 3) == 0) {
		*size -= 3;
		memmove(*text, *text + 3, *size + 1);
		return true;
	}
	if (strncmp(*text, "\xff\xfe", 2) != 0 && strncmp(*text, "\xfe\xff", 2) != 0)
		return false;
	decode_utf16(text, size);
	return true;
}

char *file_read_text(const char *path, size_t most_mb, bool *has_mark, struct origin at,
		     struct diag *diag)
{
	size_t size = 0;
	char *text = file_read(path, most_mb, &size, at, diag);

	*has_mark = false;
	if (!text)
		return NULL;
	*has_mark = strip_encoding(&text, &size);
	if (strlen(text) != size) {
		diag_fail_at(diag, (struct origin){path, 0},
			     "this is not a text file: it has a NUL byte");
		free(text);
		return NULL;
	}

	char *out = text;

	for (const char *in = text; *in; in++) {
		if (in[0] == '\xc2' && in[1] == '\xa0') {
			*out++ = ' ';
			in++;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

static bool write_all(int fd, const char *text)
{
	for (size_t left = strlen(text); left;) {
		ssize_t wrote = write(fd, text, left);

		if (wrote < 0 && errno == EINTR)
			continue;
		if (wrote < 0)
			return false;
		text += wrote;
		left -= (size_t)wrote;
	}
	return true;
}

static void sync_folder_of(const char *path)
{
	char *folder = file_beside(path, ".");
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(folder);
}

bool file_replace(const char *path, const char *text, bool durable, struct diag *diag)
{
	char *new_path = alloc_format("%s" FILE_NEW_SUFFIX, path);
	int fd = open(new_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	bool ok = fd >= 0 && write_all(fd, text) && (!durable || fsync(fd) == 0) &&
		  rename(new_path, path) == 0;

	if (!ok)
		diag_fail(diag, "cannot write %s: %s", path, strerror(errno));
	else if (durable)
		sync_folder_of(path);
	if (fd >= 0)
		close(fd);
	free(new_path);
	return ok;
}

char *file_beside(const char *sibling, const char *name)
{
	const char *slash = strrchr(sibling, '/');

	if (!slash || name[0] == '/')
		return alloc_string(name);
	return alloc_format("%.*s/%s", (int)(slash - sibling), sibling, name);
}
