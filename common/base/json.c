#include "common/base/json.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"

static json_object *member(json_object *object, const char *key, json_type type, bool *ok)
{
	json_object *value = NULL;

	if (json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type))
		return value;
	*ok = false;
	return NULL;
}

const char *json_read_string(json_object *object, const char *key, bool *ok)
{
	json_object *value = member(object, key, json_type_string, ok);

	return value ? json_object_get_string(value) : "";
}

int64_t json_read_i64(json_object *object, const char *key, bool *ok)
{
	return json_object_get_int64(member(object, key, json_type_int, ok));
}

uint32_t json_read_u32(json_object *object, const char *key, bool *ok)
{
	int64_t value = json_read_i64(object, key, ok);

	if (value >= 0 && value <= UINT32_MAX)
		return (uint32_t)value;
	*ok = false;
	return 0;
}

bool json_read_bool(json_object *object, const char *key, bool *ok)
{
	return json_object_get_boolean(member(object, key, json_type_boolean, ok));
}

void json_read_names(json_object *object, const char *key, struct names *names, bool *ok)
{
	if (!names_expand(names, json_read_string(object, key, ok)))
		*ok = false;
}

json_object *json_read_array(json_object *object, const char *key, uint32_t *count, bool *ok)
{
	json_object *array = member(object, key, json_type_array, ok);

	*count = array ? (uint32_t)json_object_array_length(array) : 0;
	return array;
}

void json_put_string(json_object *object, const char *key, const char *value)
{
	json_object_object_add(object, key, json_object_new_string(value));
}

void json_put_int(json_object *object, const char *key, int64_t value)
{
	json_object_object_add(object, key, json_object_new_int64(value));
}

void json_put_real(json_object *object, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.4f", value);
	json_object_object_add(object, key, json_object_new_double_s(value, text));
}

void json_put_bool(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

void json_put_names(json_object *object, const char *key, char *const *names, uint32_t count)
{
	char *expression = names_compress(names, count);

	json_put_string(object, key, expression);
	free(expression);
}

json_object *json_put_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

json_object *json_append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

char *json_finish(json_object *object)
{
	char *text = alloc_string(json_object_to_json_string_ext(
		object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(object);
	return text;
}
