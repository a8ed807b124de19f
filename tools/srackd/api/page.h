/* Writing a page of metrics in Prometheus's text format. Every name gets the prefix nvl72_. */
#ifndef NVL72_SRACKD_API_PAGE_H
#define NVL72_SRACKD_API_PAGE_H

#include <event2/buffer.h>

struct page {
	struct evbuffer *text;
	const char *family;
};

void page_begin(struct page *page, const char *name, const char *type, const char *help);

/* `labels` is names and values in turn, and then NULL; or NULL. */
void page_add_sample(struct page *page, const char *suffix, const char *const *labels,
		     double value);

#define SAMPLE(page, value, ...)                                                                   \
	page_add_sample(page, "", (const char *[]){__VA_ARGS__, NULL}, value)

/* A family of one sample, without labels. */
void page_add_single(struct page *page, const char *name, const char *type, const char *help,
		     double value);

#endif
