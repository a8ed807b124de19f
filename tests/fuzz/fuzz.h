/*
 * What the libFuzzer targets share. A target that holds several parsers gives each of them every
 * input. Most of the judging is the sanitizers'.
 */
#ifndef NVL72_FUZZ_FUZZ_H
#define NVL72_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/diag.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define require(condition) fuzz_require(condition, #condition)
void fuzz_require(bool holds, const char *condition);

/* The bytes and a NUL, in a block of just that size. The caller frees it. */
char *fuzz_text(const uint8_t *bytes, size_t size);

/* Writes a file into the working folder, and returns its name. */
const char *fuzz_file(const char *name, const void *bytes, size_t size);

/* Whether the file might Include one outside the working folder. Such an input is left out. */
bool fuzz_includes_elsewhere(const char *name);

/* Builds the racks and the power tree of two files. A refusal must give its cause. */
void fuzz_load_cluster(const char *topology_file, const char *config_file);

#endif
