#include "common/health/kernel_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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

/*
 * Two sub-codes of Xid 149 say that software has shut the link down. Drivers before and after 575
 * name the unit differently in the low bits.
 */
static bool is_link_shutdown(const char *text)
{
	const char *words = strstr(text, " (0x");
	uint32_t code = 0;

	if (!words || !skip(&words, " (0x") || !take_number(&words, 16, &code))
		return false;

	uint32_t sub_code = code >> 20 & 0x3f;
	bool is_link_event = (code & 0x3ff) == 0x1c6 || (code & 0x7f) == 0x11;

	return is_link_event && (sub_code == 0x26 || sub_code == 0x28);
}

static void read_link_error(const char *text, struct xid *xid)
{
	bool is_fatal = strstr(text, " Fatal ");

	if (is_fatal && !(xid->number == XID_LINK_EVENT && is_link_shutdown(text)))
		xid->fatal_link = true;
	else if (is_fatal || strstr(text, " XC1 "))
		xid->link_note = LINK_NOTE_ENDS_PROGRAM;
	else if (strstr(text, " NETIR_BER_EVENT "))
		xid->link_note = LINK_NOTE_WEAK;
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
	if (skip(&text, "The NVIDIA GPU ")) {
		xid->number = XID_FELL_OFF_BUS;
		return take_address(&text, address) && strstr(text, "fallen off the bus");
	}
	if (!skip(&text, "Xid (") || !take_address(&text, address))
		return false;
	/* With MIG, instance numbers follow the address. */
	text += strcspn(text, ")");
	if (!skip(&text, "): ") || !take_number(&text, 10, &xid->number))
		return false;
	text = past_process(text);
	if (xid->number >= XID_FIRST_LINK && xid->number <= XID_LAST_LINK)
		read_link_error(text, xid);
	if (xid->number != XID_RECOVERY_ACTION)
		return true;

	const char *change = strstr(text, " to 0x");

	if (change && skip(&change, " to 0x"))
		take_number(&change, 16, &xid->recovery);
	return true;
}

/* Past "{12}[Hardware Error]:  ". A process's name has too few bytes to imitate that. */
static bool skip_firmware_prefix(const char **text)
{
	uint32_t report = 0;

	if (!skip(text, "{") || !take_number(text, 10, &report) ||
	    !skip(text, "}[Hardware Error]:"))
		return false;
	*text += strspn(*text, " ");
	return true;
}

enum kernel_news kernel_line_news(const char *line, struct kernel_report *report)
{
	const char *text = message_of(line);

	if (!text)
		return KERNEL_NO_NEWS;
	if (skip(&text, "NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect"))
		return KERNEL_LINKS_UNTRAINED;
	if (!skip_firmware_prefix(&text))
		return KERNEL_NO_NEWS;
	if (skip(&text, "event severity: "))
		report->is_uncorrected = skip(&text, "recoverable") || skip(&text, "fatal");
	else if (skip(&text, "section_type: memory error"))
		return report->is_uncorrected ? KERNEL_MEMORY_UNCORRECTED : KERNEL_MEMORY_CORRECTED;
	return KERNEL_NO_NEWS;
}
