#include "tools/srack/cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/diag.h"
#include "common/base/number.h"

int command_next_option(const struct command *command, int argc, char **argv,
			const struct option *options, bool *json)
{
	return command_next_option_of(command, argc, argv, "", options, json);
}

int command_next_option_of(const struct command *command, int argc, char **argv,
			   const char *letters, const struct option *options, bool *json)
{
	char all[32];
	int option;

	snprintf(all, sizeof(all), ":h%s", letters);
	opterr = 0;
	while ((option = getopt_long(argc, argv, all, options, NULL)) == 'J')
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

struct number_text command_grouped(uint64_t number)
{
	struct number_text result = {{0}};
	char digits[sizeof(result.text)];
	int length = snprintf(digits, sizeof(digits), "%llu", (unsigned long long)number);

	for (int in = 0, out = 0; in < length; in++) {
		if (in && (length - in) % 3 == 0)
			result.text[out++] = ',';
		result.text[out++] = digits[in];
	}
	return result;
}

bool command_parse_grouped(const char *text, uint32_t most, uint32_t *count)
{
	char *digits = alloc_string(text), *out = digits;

	for (const char *in = text; *in; in++) {
		if (*in != ',')
			*out++ = *in;
	}
	*out = '\0';

	bool ok = parse_u32(digits, most, count) && *count &&
		  (!strchr(text, ',') || strcmp(text, command_grouped(*count).text) == 0);

	free(digits);
	return ok;
}
