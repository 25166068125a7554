/* Prints any marked struct as JSON, from the tables of [[reflect]] name = "types". */
#ifndef PRINT_JSON_H
#define PRINT_JSON_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>

#include "types.h"

static inline void print_json(const types_type *type, const void *value);

static inline void print_text(const char *text, size_t most)
{
    putchar('"');
    for (; most > 0 && *text; most--, text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\') printf("\\u%04x", (unsigned)*text);
        else putchar(*text);
    }
    putchar('"');
}

static inline long long read_integer(const void *value, size_t size)
{
    union { int8_t i8; int16_t i16; int32_t i32; int64_t i64; } copy = {0};
    memcpy(&copy, value, size);
    return size == 1 ? copy.i8 : size == 2 ? copy.i16 : size == 4 ? copy.i32 : copy.i64;
}

static inline unsigned long long low_bytes(long long value, size_t size)
{
    return (unsigned long long)value & (~0ULL >> (64 - 8 * size));
}

static inline void print_element(const types_field *field, const void *value)
{
    size_t size = field->element_size;
    if (field->kind == TYPES_KIND_BOOL) {
        fputs(*(const bool *)value ? "true" : "false", stdout);
    } else if (field->kind == TYPES_KIND_INT) {
        printf("%lld", read_integer(value, size));
    } else if (field->kind == TYPES_KIND_UINT) {
        printf("%llu", low_bytes(read_integer(value, size), size));
    } else if (field->kind == TYPES_KIND_FLOAT && size <= sizeof(double)) {
        double real = size == sizeof(float) ? *(const float *)value : *(const double *)value;
        if (isfinite(real)) printf("%.*g", size == sizeof(float) ? 9 : 17, real);
        else fputs("null", stdout);
    } else if (field->kind == TYPES_KIND_STRING && !field->in_union && *(const char *const *)value) {
        print_text(*(const char *const *)value, SIZE_MAX);
    } else if (field->kind == TYPES_KIND_STRUCT || field->kind == TYPES_KIND_UNION || field->kind == TYPES_KIND_ENUM) {
        print_json(field->type(), value);
    } else {
        fputs("null", stdout); /* a pointer may lead in a circle */
    }
}

/* The `size` bytes of a field from its dimension `depth` inwards. */
static inline void print_field(const types_field *field, const char *value, size_t depth, size_t size)
{
    size_t i;
    if (field->kind == TYPES_KIND_CHAR && depth + 1 >= field->rank) {
        print_text(value, size);
    } else if (depth == field->rank) {
        print_element(field, value);
    } else {
        size /= field->extents[depth];
        for (i = 0; i < field->extents[depth]; i++) {
            fputs(i ? ", " : "[", stdout);
            print_field(field, value + i * size, depth + 1, size);
        }
        putchar(']');
    }
}

static inline void print_json(const types_type *type, const void *value)
{
    const char *separator = "";
    size_t i;
    if (type->kind == TYPES_KIND_ENUM) {
        long long number = read_integer(value, type->size);
        for (i = 0; i < type->value_count; i++)
            if (low_bytes(type->values[i].value, type->size) == low_bytes(number, type->size)) break;
        if (i < type->value_count) print_text(type->values[i].name, SIZE_MAX);
        else printf("%lld", number);
        return;
    }
    putchar('{');
    for (i = 0; i < type->field_count; i++) {
        const types_field *field = &type->fields[i];
        if (types_attribute_of(field, "transient")) continue;
        printf("%s\"%s\": ", separator, field->name);
        print_field(field, (const char *)value + field->offset, 0, field->size);
        separator = ", ";
    }
    putchar('}');
}

#endif
