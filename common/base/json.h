/*
 * Reading and writing the members of JSON objects. A decoder reads all that it needs, and checks
 * `ok` once at the end.
 */
#ifndef NVL72_BASE_JSON_H
#define NVL72_BASE_JSON_H

#include <json-c/json.h>

#include "common/base/names.h"

/* A member that is missing or of the wrong kind clears `*ok` and reads as empty or zero. */
const char *json_read_string(json_object *object, const char *key, bool *ok);
int64_t json_read_i64(json_object *object, const char *key, bool *ok);
uint32_t json_read_u32(json_object *object, const char *key, bool *ok);
bool json_read_bool(json_object *object, const char *key, bool *ok);
void json_read_names(json_object *object, const char *key, struct names *names, bool *ok);

/* Sets `*count` to the array's length. */
json_object *json_read_array(json_object *object, const char *key, uint32_t *count, bool *ok);

void json_put_string(json_object *object, const char *key, const char *value);
void json_put_int(json_object *object, const char *key, int64_t value);
void json_put_real(json_object *object, const char *key, double value); /* to four decimals */
void json_put_bool(json_object *object, const char *key, bool value);
void json_put_names(json_object *object, const char *key, char *const *names, uint32_t count);

/* These add an empty container and return it; the parent owns it. */
json_object *json_put_array(json_object *object, const char *key);
json_object *json_append_object(json_object *array);

/* Releases the object and returns its text, which the caller frees. */
char *json_finish(json_object *object);

#endif
