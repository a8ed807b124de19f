/* Sorted arrays of pointers, in which an item is found by its key. */
#ifndef NVL72_BASE_SORTED_H
#define NVL72_BASE_SORTED_H

#include <stdint.h>

/* Below, at or above zero as the key is before, at or after the item. */
typedef int sorted_order(const void *key, const void *item);

/* NULL if no item has the key. */
void *sorted_find(void *const *items, uint32_t count, const void *key, sorted_order *order);

/* Returns the array, which may have moved; only this function may have allocated it. */
void **sorted_insert(void **items, uint32_t *count, const void *key, void *item,
		     sorted_order *order);

/* The key must be there. */
void sorted_remove(void **items, uint32_t *count, const void *key, sorted_order *order);

#endif
