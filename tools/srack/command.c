#include "tools/srack/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/diag.h"

int command_next_option(const struct command *command, int argc, char **argv,
			const struct option *options, bool *json)
{
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, ":h", options, NULL)) == 'J')
		*json = true;
	if (option == 'h') {
		printf("%s", command->usage);
		exit(EXIT_SUCCESS);
	}
	if (option == ':')
		exit(command_fail(EXIT_USAGE, "%s needs a value", argv[optind - 1]));
	if (option == '?' && optopt && optopt != 'J')
		exit(command_fail(EXIT_USAGE, "unknown option -%c; see 'srack %s --help'", optopt,
				  command->name));
	if (option == '?')
		exit(command_fail(EXIT_USAGE, "unknown option %s; see 'srack %s --help'",
				  argv[optind - 1], command->name));
	return option;
}

int command_fail(int status, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	diag_make_printable(text);
	fprintf(stderr, "srack: %s\n", text);
	return status;
}

void command_print_text(const char *text, int width)
{
	char *copy = alloc_string(text);

	diag_make_printable(copy);
	printf("%-*s", width, copy);
	free(copy);
}

void command_print_json(json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
							    JSON_C_TO_STRING_SPACED |
							    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}
