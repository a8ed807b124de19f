#include "common/health/xid.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

#define XID_HOPPER_LINK 74
#define XID_FIRST_LINK 144
#define XID_LAST_LINK 150
#define XID_CHANNEL_CLEANUP 45

static const uint32_t application_xids[] = {13, 31, 32, 94};
static const uint32_t reset_xids[] = {46,  48,	62,  64,  95,  109, 110, 119,
				      120, 136, 140, 143, 155, 156, 158};

static bool is_among(uint32_t number, const uint32_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] == number)
			return true;
	}
	return false;
}

static bool is_link(uint32_t number)
{
	return number >= XID_FIRST_LINK && number <= XID_LAST_LINK;
}

enum xid_class recovery_classify(uint32_t recovery)
{
	if (recovery == RECOVERY_DRAIN_AND_RESET)
		return XID_DEGRADED;
	if (recovery >= RECOVERY_RESET && recovery <= RECOVERY_DRAIN_P2P)
		return XID_FATAL;
	return XID_HARMLESS;
}

enum xid_class xid_classify(const struct xid *xid)
{
	if (xid->number == XID_RECOVERY_ACTION)
		return recovery_classify(xid->recovery);
	if (xid->number == XID_FELL_OFF_BUS ||
	    is_among(xid->number, reset_xids, ARRAY_COUNT(reset_xids)))
		return XID_FATAL;
	if (xid->number == XID_HOPPER_LINK || (is_link(xid->number) && xid->fatal_link))
		return XID_LINK;
	if (is_among(xid->number, application_xids, ARRAY_COUNT(application_xids)))
		return XID_APPLICATION;
	if (xid->number == XID_CHANNEL_CLEANUP)
		return XID_FOLLOWER;
	return XID_HARMLESS;
}

const char *recovery_describe(uint32_t recovery)
{
	static const char *const words[] = {"needs no recovery", "needs a reset", "needs a reboot",
					    "must stop its NVLink traffic",
					    "needs a drain and reset"};

	if (recovery < ARRAY_COUNT(words))
		return words[recovery];
	return "needs a recovery that is new to us";
}

const char *xid_describe(const struct xid *xid)
{
	static const char *const words[] = {
		[XID_HARMLESS] = "harmless",
		[XID_FOLLOWER] = "follows another error",
		[XID_APPLICATION] = "the application's fault",
		[XID_DEGRADED] = "degraded",
		[XID_LINK] = "fatal NVLink error",
		[XID_FATAL] = "needs a reset",
	};

	if (xid->number == XID_RECOVERY_ACTION)
		return recovery_describe(xid->recovery);
	if (xid->number == XID_FELL_OFF_BUS)
		return "fell off the bus";
	return words[xid_classify(xid)];
}

static bool skip(const char **text, const char *word)
{
	if (strncmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

static bool take_number(const char **text, int base, uint32_t *number)
{
	char *end = NULL;

	if (!isxdigit((unsigned char)**text))
		return false;

	unsigned long value = strtoul(*text, &end, base);

	if (end == *text || value > UINT32_MAX)
		return false;
	*text = end;
	*number = (uint32_t)value;
	return true;
}

static bool take_address(const char **text, struct pci_address *address)
{
	uint32_t function = 0;

	skip(text, "PCI:");
	return take_number(text, 16, &address->domain) && skip(text, ":") &&
	       take_number(text, 16, &address->bus) && skip(text, ":") &&
	       take_number(text, 16, &address->device) &&
	       (!skip(text, ".") || take_number(text, 16, &function));
}

/* Past "4,1234,5678,-;" or "[  12.345678] ". NULL if a program, not the kernel, wrote it. */
static const char *message_of(const char *line)
{
	uint32_t priority = 0;

	if (line[0] == '[') {
		line = strchr(line, ']');
		if (!line)
			return NULL;
		return line + 1 + (line[1] == ' ');
	}
	if (!isdigit((unsigned char)line[0]))
		return line;
	if (!take_number(&line, 10, &priority) || priority >> 3 || !(line = strchr(line, ';')))
		return NULL;
	return line + 1;
}

/* Past "pid=1234, name=python, ", which names the process that was running. */
static const char *past_process(const char *text)
{
	if (strncmp(text, ", pid=", strlen(", pid=")) != 0)
		return text;

	const char *name = strstr(text, "name=");

	if (!name)
		return text;

	/* The name is the user's, and may hold commas; it has at most 15 bytes. */
	const char *end = text = name + strlen("name=");

	for (const char *c = text; *c && c <= text + 15; c++) {
		if (*c == ',')
			end = c;
	}
	return end;
}

bool xid_parse(const char *line, struct pci_address *address, struct xid *xid)
{
	const char *text = message_of(line);

	*xid = (struct xid){.gpu = -1};
	if (!text || !skip(&text, "NVRM: "))
		return false;
	if (skip(&text, "GPU ")) {
		xid->number = XID_FELL_OFF_BUS;
		return take_address(&text, address) && skip(&text, ": GPU has fallen off the bus");
	}
	if (!skip(&text, "Xid (") || !take_address(&text, address))
		return false;
	/* With MIG, instance numbers follow the address. */
	text += strcspn(text, ")");
	if (!skip(&text, "): ") || !take_number(&text, 10, &xid->number))
		return false;
	text = past_process(text);
	xid->fatal_link = is_link(xid->number) && strstr(text, " Fatal ");

	if (xid->number != XID_RECOVERY_ACTION)
		return true;

	const char *change = strstr(text, " to 0x");

	if (change && skip(&change, " to 0x"))
		take_number(&change, 16, &xid->recovery);
	return true;
}
