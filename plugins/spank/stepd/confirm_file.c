#include "plugins/spank/stepd/confirm_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"

char *confirm_file_take(const char *path)
{
	struct diag ignored = {0};
	size_t size = 0;
	char *text = file_read(path, 1, &size, NOWHERE, &ignored);

	if (!text || !size || text[size - 1] != '\n' || unlink(path) != 0) {
		free(text);
		return NULL;
	}
	text[--size] = '\0';
	if (size && text[size - 1] == '\r')
		text[size - 1] = '\0';

	/* A job that appends has written its latest last. */
	const char *last = strrchr(text, '\n');

	if (last)
		memmove(text, last + 1, strlen(last));
	return text;
}
