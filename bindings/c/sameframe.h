/* sameframe.h: makes a C99 or C++ program a port on sameframe's pipe protocol. MIT OR Apache-2.0.
 *
 *     sameframe_port port = SAMEFRAME_PORT;
 *     while (sameframe_next(&port)) {
 *         if (!sameframe_is_step(&port)) continue;
 *         x += sameframe_held(&port, 0, "right");
 *         sameframe_field(&port, "x", x);
 *     }
 *
 * sameframe_next sends the answer to one request and waits for the next, so it can also sit in a game's
 * own main loop. On Unix and Windows the first call sends the program's standard output to standard
 * error, where printf does no harm. Names that end in an underscore are private.
 */
#ifndef SAMEFRAME_H
#define SAMEFRAME_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if defined(__unix__) || defined(__APPLE__)
#include <unistd.h>
#define SAMEFRAME_UNIX
#elif defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#endif

/* Define SAMEFRAME_SAVE_BY_FORK before this file, and on Unix the whole process is saved on request. */
#if defined(SAMEFRAME_SAVE_BY_FORK) && defined(SAMEFRAME_UNIX)
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#define SAMEFRAME_FORKS_
#endif

/* Linux 6.7 can tell which pages were written, which saves comparing a large block. */
#if defined(__linux__) && defined(__x86_64__) && defined(__LP64__) && defined(__GNUC__) && !defined(SAMEFRAME_NO_PAGE_TRACKING)
#define SAMEFRAME_TRACKS_PAGES_
#endif

/* A value within a request, valid until the next one. NULL where there is none. */
typedef const char *sameframe_json;

/* One member of a struct. The SAMEFRAME_MEMBER macros make these. */
typedef struct sameframe_part {
    const char *name;
    size_t offset;
    char kind;   /* 'i' signed, 'u' unsigned, 'f' float, 's' struct; privately 'b' block, 'p' picture */
    size_t size; /* of one number or struct */
    int depth;   /* how many of `counts` apply: 1 for an array, 2 for an array of arrays */
    size_t counts[2];
    const struct sameframe_part *members;
    size_t member_count;
} sameframe_part;

/* A pixel: a uint32_t or uint16_t with its colours from the top bits down, or three bytes. */
typedef enum {
    SAMEFRAME_XRGB8888,
    SAMEFRAME_XBGR8888,
    SAMEFRAME_RGBX8888,
    SAMEFRAME_RGB565,
    SAMEFRAME_XBGR1555,
    SAMEFRAME_RGB_BYTES
} sameframe_format;

typedef struct {
    char *text;
    size_t length, capacity;
} sameframe_buffer_;

/* Some of the port's memory. A block is `counts[1]` bytes, and a picture `counts[0]` rows of pixels. */
typedef struct {
    unsigned char *at;
    sameframe_part part;
    const char *widths; /* of a block whose numbers are to be sent big-endian */
    size_t pitch;
    sameframe_format format;
} sameframe_view_;

typedef struct {
    long pid; /* of the process that began it, or 0 */
    long faults, page_map; /* descriptors, negative if they were refused */
    uintptr_t start, end;
    unsigned scans;
} sameframe_tracker_;

typedef struct {
    sameframe_buffer_ name;
    sameframe_buffer_ shadow; /* what was last sent in bulk mode; empty if nothing was */
    sameframe_view_ view;
    sameframe_tracker_ tracker;
    int is_wanted, is_lasting, is_answered;
} sameframe_field_;

typedef struct {
    long long slot;
    sameframe_buffer_ bytes;
} sameframe_slot_;

typedef struct {
    void *at;
    size_t size;
} sameframe_block_;

typedef struct {
    unsigned char *at;
    size_t address, size;
} sameframe_region_;

/* One conversation. Its members are private. */
typedef struct {
    int output, supervisor, is_bulk, wants_only_listed;
    size_t next_field;
    sameframe_json buttons[2]; /* of the step under way, since a port asks for them many times */
    sameframe_buffer_ request, hello, fields, bulk, raw, events, result, error, scratch;
    sameframe_buffer_ known, state, slots; /* arrays of sameframe_field_, _block_ and _slot_ */
    sameframe_buffer_ lent, waiting;       /* a borrowed call's answer, and the requests that came before it */
    sameframe_buffer_ registers, regions, regions_before; /* of a call with no signature */
} sameframe_port;

#ifdef __cplusplus
#define SAMEFRAME_PORT {}
#else
#define SAMEFRAME_PORT {0}
#endif

/* Reading JSON. Each function takes NULL, and gives NULL or zero for what is not there. */

static inline const char *sameframe_past_blanks_(const char *at) {
    while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n') at++;
    return at;
}

/* The closing quote of a string, or the end of the text. Most strings are too short to be worth a call. */
static inline const char *sameframe_end_of_string_(const char *at) {
    for (int count = 0; *++at && *at != '"'; count++) {
        if (*at == '\\') at += at[1] != 0;
        else if (count > 16) at += strcspn(at, "\"\\") - 1;
    }
    return at;
}

static inline const char *sameframe_end_of_(const char *at) {
    for (int depth = 0; *at; at++) {
        if (*at == '"' && !*(at = sameframe_end_of_string_(at))) break;
        if (*at == '[' || *at == '{') depth++;
        else if (*at == ']' || *at == '}' ? !depth-- : !depth && (*at == ',' || *at == ':')) break;
    }
    return at;
}

/* The first value after an opening bracket, or after the value before. */
static inline sameframe_json sameframe_following_(const char *at) {
    while (*at == ',' || *at == ':' || *at == ' ' || *at == '\t' || *at == '\r') at++;
    return *at && *at != ']' && *at != '}' ? at : NULL;
}

/* Whether a value is this string. */
static inline int sameframe_equals(sameframe_json value, const char *text) {
    if (!value || *value != '"') return 0;
    for (value++; *value && *value != '"'; value++, text++) {
        value += *value == '\\';
        if (!*text || *value != *text) return 0;
    }
    return !*text;
}

/* An element of a list, counted from 0. */
static inline sameframe_json sameframe_item(sameframe_json list, size_t index) {
    sameframe_json item = list && *list == '[' ? sameframe_following_(list + 1) : NULL;
    for (; item && index; index--) item = sameframe_following_(sameframe_end_of_(item));
    return item;
}

/* A member of an object. */
static inline sameframe_json sameframe_member(sameframe_json object, const char *name) {
    sameframe_json key = object && *object == '{' ? sameframe_following_(object + 1) : NULL;
    while (key) {
        sameframe_json value = sameframe_following_(sameframe_end_of_(key));
        if (!value || sameframe_equals(key, name)) return value;
        key = sameframe_following_(sameframe_end_of_(value));
    }
    return NULL;
}

/* A whole number. One of 2^63 or more comes with the same bits, for casting back to unsigned. */
static inline long long sameframe_integer(sameframe_json value) {
    return value ? (long long)strtoull(value, NULL, 10) : 0;
}

/* A number with a fraction. It is read in the C locale's way only if the program is in that locale. */
static inline double sameframe_real(sameframe_json value) { return value ? strtod(value + (*value == '"'), NULL) : 0; }

/* Writing JSON. */

/* Adds `count` bytes for the caller to fill, and a zero after them. */
static inline char *sameframe_grow_(sameframe_buffer_ *buffer, size_t count) {
    if (buffer->length + count >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + count) + 64;
        buffer->text = (char *)realloc(buffer->text, buffer->capacity);
        if (!buffer->text) abort();
    }
    buffer->text[buffer->length += count] = 0;
    return buffer->text + buffer->length - count;
}

static inline void sameframe_put_bytes_(sameframe_buffer_ *buffer, const void *bytes, size_t count) {
    char *room = sameframe_grow_(buffer, count);
    if (count) memcpy(room, bytes, count);
}

static inline void sameframe_put_(sameframe_buffer_ *buffer, const char *text) {
    sameframe_put_bytes_(buffer, text, strlen(text));
}

/* How much of a text needs no escapes. */
static inline size_t sameframe_plain_length_(const char *text) {
    size_t plain = 0;
    while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\') plain++;
    return plain;
}

static inline void sameframe_put_string_(sameframe_buffer_ *buffer, const char *text) {
    sameframe_put_(buffer, "\"");
    while (*text) {
        size_t plain = sameframe_plain_length_(text);
        sameframe_put_bytes_(buffer, text, plain);
        text += plain;
        if (*text) snprintf(sameframe_grow_(buffer, 6), 7, "\\u%04x", (unsigned char)*text++);
    }
    sameframe_put_(buffer, "\"");
}

static inline void sameframe_put_unsigned_(sameframe_buffer_ *buffer, unsigned long long value) {
    char digits[24];
    size_t first = sizeof digits;
    do digits[--first] = (char)('0' + value % 10);
    while (value /= 10);
    sameframe_put_bytes_(buffer, digits + first, sizeof digits - first);
}

static inline void sameframe_put_integer_(sameframe_buffer_ *buffer, long long value) {
    if (value < 0) sameframe_put_(buffer, "-");
    sameframe_put_unsigned_(buffer, value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value);
}

static inline void sameframe_put_real_(sameframe_buffer_ *buffer, double value, int decimals) {
    char digits[40];
    snprintf(digits, sizeof digits, "%.*e", decimals, value);
    if (strchr(digits, ',')) *strchr(digits, ',') = '.';
    const char *special = value > 0 ? "\"inf\"" : value < 0 ? "\"-inf\"" : "\"NaN\"";
    /* Microsoft's old C library prints infinity as 1.#INFe+000. */
    sameframe_put_(buffer, strchr(digits, 'e') && !strchr(digits, '#') ? digits : special);
}

static inline const char *sameframe_base64_digits_(void) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
}

/* Decodes up to `room` bytes, and gives how many there are. */
static inline size_t sameframe_read_base64_(const char *text, unsigned char *to, size_t room) {
    const char *digits = sameframe_base64_digits_();
    size_t count = 0, length = strspn(text, digits);
    for (unsigned group = 0, bits = 0; length--; text++) {
        group = group << 6 | (unsigned)(strchr(digits, *text) - digits);
        if ((bits += 6) < 8) continue;
        bits -= 8;
        if (count++ < room) to[count - 1] = (unsigned char)(group >> bits);
    }
    return count;
}

/* Copies a string or a range of bytes, with a zero after it if there is room. Gives its whole length. */
static inline size_t sameframe_copy(sameframe_json value, void *buffer, size_t room) {
    static const char escapes[] = "b\bf\fn\nr\rt\t";
    unsigned char *to = (unsigned char *)buffer;
    sameframe_json encoded = sameframe_member(value, "bytes");
    size_t count = encoded && *encoded == '"' ? sameframe_read_base64_(encoded + 1, to, room) : 0;
    for (const char *at = value && *value == '"' ? value + 1 : ""; *at && *at != '"'; at++, count++) {
        char byte = *at;
        if (byte == '\\' && at[1]) {
            const char *escape = strchr(escapes, byte = *++at);
            if (escape) byte = escape[1];
            /* sameframe escapes only control characters in this way. */
            if (byte == 'u' && strspn(at + 1, "0123456789abcdefABCDEF") >= 4) {
                char digits[3] = {at[3], at[4], 0};
                byte = (char)strtoul(digits, NULL, 16);
                at += 4;
            }
        }
        if (count < room) to[count] = (unsigned char)byte;
    }
    if (count < room) to[count] = 0;
    return count;
}

static inline void sameframe_put_base64_(sameframe_buffer_ *buffer, const sameframe_buffer_ *bytes) {
    const unsigned char *from = (const unsigned char *)bytes->text;
    const char *digits = sameframe_base64_digits_();
    char *to = sameframe_grow_(buffer, (bytes->length + 2) / 3 * 4);
    for (size_t at = 0; at < bytes->length; at += 3) {
        size_t left = bytes->length - at;
        long group = (long)from[at] << 16 | (left > 1 ? from[at + 1] << 8 : 0) | (left > 2 ? from[at + 2] : 0);
        for (size_t index = 0; index < 4; index++) *to++ = index > left ? '=' : digits[group >> (18 - 6 * index) & 63];
    }
}

/* Gives the member "bytes" of an object that is open, and closes it. */
static inline void sameframe_put_blob_(sameframe_buffer_ *buffer, const char *before, const void *bytes, size_t count) {
    sameframe_buffer_ range = {(char *)(uintptr_t)bytes, count, 0};
    sameframe_put_(buffer, before);
    sameframe_put_(buffer, "\"bytes\":\"");
    sameframe_put_base64_(buffer, &range);
    sameframe_put_(buffer, "\"}");
}

/* A game's text need not be UTF-8, so anything but ASCII goes as bytes. */
static inline void sameframe_put_text_(sameframe_buffer_ *buffer, const char *text) {
    size_t plain = 0;
    while (text[plain] && !(text[plain] & 0x80)) plain++;
    if (text[plain]) sameframe_put_blob_(buffer, "{", text, strlen(text));
    else sameframe_put_string_(buffer, text);
}

/* A comma unless it is the first, a name and a colon. */
static inline sameframe_buffer_ *sameframe_put_key_(sameframe_buffer_ *buffer, const char *name, int is_first) {
    size_t plain = sameframe_plain_length_(name);
    if (!is_first) *sameframe_grow_(buffer, 1) = ',';
    if (name[plain]) {
        sameframe_put_string_(buffer, name);
    } else {
        char *to = sameframe_grow_(buffer, plain + 2);
        to[0] = to[plain + 1] = '"';
        memcpy(to + 1, name, plain);
    }
    *sameframe_grow_(buffer, 1) = ':';
    return buffer;
}

static inline void sameframe_put_list_(sameframe_buffer_ *buffer, const long long *values, size_t count) {
    sameframe_put_(buffer, "[");
    for (size_t index = 0; index < count; index++) {
        sameframe_put_(buffer, index ? "," : "");
        sameframe_put_integer_(buffer, values[index]);
    }
    sameframe_put_(buffer, "]");
}

static inline sameframe_buffer_ *sameframe_begin_field_(sameframe_port *port, const char *name) {
    return sameframe_put_key_(&port->fields, name, !port->fields.length);
}

/* The request under way. */

/* One of the request's keys, such as "stubs". */
static inline sameframe_json sameframe_request(const sameframe_port *port, const char *key) {
    return port->request.length ? sameframe_member(sameframe_past_blanks_(port->request.text), key) : NULL;
}

/* Whether it asks for one tick to be played. */
static inline int sameframe_is_step(const sameframe_port *port) {
    return sameframe_equals(sameframe_request(port, "op"), "step");
}

/* The tick to play, counted from 1. */
static inline long long sameframe_tick(const sameframe_port *port) {
    return sameframe_integer(sameframe_request(port, "tick"));
}

/* Whether pad 0 or 1 holds a button, by its name in pad scripts. */
static inline int sameframe_held(const sameframe_port *port, size_t pad, const char *button) {
    sameframe_json held = sameframe_item(pad < 2 ? port->buttons[pad] : NULL, 0);
    while (held && !sameframe_equals(held, button)) held = sameframe_following_(sameframe_end_of_(held));
    return held != NULL;
}

/* The axis "lx", "ly", "rx" or "ry" of a pad: 0 to 255, and 128 at rest. */
static inline int sameframe_stick(const sameframe_port *port, size_t pad, const char *axis) {
    sameframe_json value = sameframe_member(sameframe_item(sameframe_request(port, "pads"), pad), axis);
    return value ? (int)sameframe_integer(value) : 128;
}

/* One of the scenario's [parameters], or `otherwise`. */
static inline long long sameframe_parameter(const sameframe_port *port, const char *name, long long otherwise) {
    sameframe_json value = sameframe_member(sameframe_member(port->hello.text, "parameters"), name);
    return value ? sameframe_integer(value) : otherwise;
}

/* A field that the scenario gives to the port, as the original's tick ended. */
static inline sameframe_json sameframe_given(const sameframe_port *port, const char *name) {
    return sameframe_member(sameframe_request(port, "given"), name);
}

/* Whether it asks for a call of this function. */
static inline int sameframe_is_call(const sameframe_port *port, const char *function) {
    return sameframe_equals(sameframe_request(port, "op"), "call") &&
           sameframe_equals(sameframe_request(port, "fn"), function);
}

/* A call's argument, counted from 0: a number, a list for an array, or an object for a struct. */
static inline sameframe_json sameframe_argument(const sameframe_port *port, size_t index) {
    return sameframe_item(sameframe_request(port, "args"), index);
}

/* In a call with no signature: a register as the function is entered. */
static inline long long sameframe_register(const sameframe_port *port, const char *name) {
    return sameframe_integer(sameframe_member(sameframe_request(port, "registers"), name));
}

/* The answer. */

/* A field as the tick ends. */
static inline void sameframe_field(sameframe_port *port, const char *name, long long value) {
    sameframe_put_integer_(sameframe_begin_field_(port, name), value);
}

/* A u64 field. */
static inline void sameframe_field_u64(sameframe_port *port, const char *name, unsigned long long value) {
    sameframe_put_unsigned_(sameframe_begin_field_(port, name), value);
}

/* An f32 field. */
static inline void sameframe_field_f32(sameframe_port *port, const char *name, float value) {
    sameframe_put_real_(sameframe_begin_field_(port, name), (double)value, 9);
}

/* A field that does not exist on this tick, as its pointer is null. */
static inline void sameframe_field_absent(sameframe_port *port, const char *name) {
    sameframe_put_(sameframe_begin_field_(port, name), "null");
}

/* An event of this tick or call. `arguments` may be NULL when `count` is 0. */
static inline void sameframe_event(sameframe_port *port, const char *name, const long long *arguments, size_t count) {
    sameframe_put_(&port->events, port->events.length ? ",{\"name\":" : "{\"name\":");
    sameframe_put_string_(&port->events, name);
    sameframe_put_(&port->events, ",\"args\":");
    sameframe_put_list_(&port->events, arguments, count);
    sameframe_put_(&port->events, "}");
}

/* Reopens the last event's arguments, or gives NULL if there is no event. */
static inline sameframe_buffer_ *sameframe_reopen_event_(sameframe_port *port) {
    if (!port->events.length) return NULL;
    port->events.length -= 2;
    sameframe_put_(&port->events, port->events.text[port->events.length - 1] == '[' ? "" : ",");
    return &port->events;
}

/* One more argument for the last event: a whole number, */
static inline void sameframe_event_integer(sameframe_port *port, long long value) {
    if (sameframe_reopen_event_(port)) sameframe_put_integer_(&port->events, value), sameframe_put_(&port->events, "]}");
}

/* a float, */
static inline void sameframe_event_f32(sameframe_port *port, float value) {
    if (sameframe_reopen_event_(port)) sameframe_put_real_(&port->events, (double)value, 9), sameframe_put_(&port->events, "]}");
}

/* a string, */
static inline void sameframe_event_text(sameframe_port *port, const char *text) {
    if (sameframe_reopen_event_(port)) sameframe_put_text_(&port->events, text), sameframe_put_(&port->events, "]}");
}

/* or a range of bytes. */
static inline void sameframe_event_bytes(sameframe_port *port, const void *bytes, size_t count) {
    if (sameframe_reopen_event_(port)) sameframe_put_blob_(&port->events, "{", bytes, count), sameframe_put_(&port->events, "]}");
}

/* A call's result: a number, */
static inline void sameframe_result(sameframe_port *port, long long value) {
    port->result.length = 0;
    sameframe_put_integer_(&port->result, value);
}

/* a list of them, */
static inline void sameframe_result_list(sameframe_port *port, const long long *values, size_t count) {
    port->result.length = 0;
    sameframe_put_list_(&port->result, values, count);
}

/* a float, */
static inline void sameframe_result_f32(sameframe_port *port, float value) {
    port->result.length = 0;
    sameframe_put_real_(&port->result, (double)value, 9);
}

/* a string, */
static inline void sameframe_result_text(sameframe_port *port, const char *text) {
    port->result.length = 0;
    sameframe_put_text_(&port->result, text);
}

/* a range of bytes, */
static inline void sameframe_result_bytes(sameframe_port *port, const void *bytes, size_t count) {
    port->result.length = 0;
    sameframe_put_blob_(&port->result, "{", bytes, count);
}

/* or any JSON on one line, such as an object of several outputs. */
static inline void sameframe_result_json(sameframe_port *port, const char *json) {
    port->result.length = 0;
    sameframe_put_(&port->result, json);
}

/* In a call with no signature: a register as the function leaves it. */
static inline void sameframe_result_register(sameframe_port *port, const char *name, long long value) {
    sameframe_put_integer_(sameframe_put_key_(&port->registers, name, !port->registers.length), value);
}

/* Refuses the request. A call that is given no result is refused too. */
static inline void sameframe_error(sameframe_port *port, const char *message) {
    port->error.length = 0;
    sameframe_put_string_(&port->error, message);
}

/* The fields that lie in the port's memory. */

#define SAMEFRAME_ITEMS_(buffer, Type) ((Type *)(void *)(buffer).text)
#define SAMEFRAME_COUNT_(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t sameframe_field_count_(const sameframe_port *port) {
    return port->known.length / sizeof(sameframe_field_);
}

static inline sameframe_field_ *sameframe_field_at_(const sameframe_port *port, size_t index) {
    return SAMEFRAME_ITEMS_(port->known, sameframe_field_) + index;
}

/* Fields mostly come in the same order, so the search starts after the last. */
static inline sameframe_field_ *sameframe_find_(sameframe_port *port, const char *name, size_t length) {
    size_t count = sameframe_field_count_(port);
    for (size_t tried = 0; tried < count; tried++) {
        port->next_field = port->next_field + 1 < count ? port->next_field + 1 : 0;
        sameframe_field_ *field = sameframe_field_at_(port, port->next_field);
        if (field->name.length == length && !memcmp(field->name.text, name, length)) return field;
    }
    return NULL;
}

static inline sameframe_field_ *sameframe_find_or_add_(sameframe_port *port, const char *name) {
    sameframe_field_ *field = sameframe_find_(port, name, strlen(name));
    if (field) return field;
    field = (sameframe_field_ *)memset(sameframe_grow_(&port->known, sizeof *field), 0, sizeof *field);
    sameframe_put_(&field->name, name);
    field->is_wanted = !port->wants_only_listed;
    return field;
}

/* The bytes that a part takes. */
static inline size_t sameframe_span_(const sameframe_part *part) {
    return part->size * (part->depth > 0 ? part->counts[0] : 1) * (part->depth > 1 ? part->counts[1] : 1);
}

static inline sameframe_part sameframe_element_(sameframe_part array) {
    array.depth--;
    array.counts[0] = array.counts[1];
    return array;
}

static inline unsigned long long sameframe_load_(const unsigned char *at, size_t size) {
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    if (size == 2) return memcpy(&half, at, 2), half;
    if (size == 4) return memcpy(&word, at, 4), word;
    if (size == 8) return memcpy(&wide, at, 8), wide;
    return *at;
}

static inline void sameframe_put_number_(sameframe_buffer_ *buffer, const sameframe_part *part, const unsigned char *at) {
    unsigned long long bits = sameframe_load_(at, part->size), sign = 1ull << (8 * part->size - 1) % 64;
    float narrow;
    double wide;
    if (part->kind == 'u') sameframe_put_unsigned_(buffer, bits);
    else if (part->kind == 'i') sameframe_put_integer_(buffer, (long long)((bits ^ sign) - sign));
    else if (part->size == 4) sameframe_put_real_(buffer, (double)*(float *)memcpy(&narrow, at, 4), 9);
    else sameframe_put_real_(buffer, *(double *)memcpy(&wide, at, 8), 16);
}

static inline void sameframe_put_part_(sameframe_buffer_ *buffer, const sameframe_part *part, const unsigned char *at) {
    if (part->depth) {
        sameframe_part element = sameframe_element_(*part);
        sameframe_put_(buffer, "[");
        for (size_t index = 0; index < part->counts[0]; index++) {
            if (index) sameframe_put_(buffer, ",");
            sameframe_put_part_(buffer, &element, at + index * sameframe_span_(&element));
        }
        sameframe_put_(buffer, "]");
    } else if (part->kind == 's') {
        sameframe_put_(buffer, "{");
        for (size_t index = 0; index < part->member_count; index++) {
            const sameframe_part *member = &part->members[index];
            sameframe_put_part_(sameframe_put_key_(buffer, member->name, !index), member, at + member->offset);
        }
        sameframe_put_(buffer, "}");
    } else {
        sameframe_put_number_(buffer, part, at);
    }
}

/* How many bytes are converted together: a pixel, or once through a block's widths. */
static inline size_t sameframe_unit_(const sameframe_view_ *view) {
    size_t unit = 0;
    for (const char *width = view->widths; width && *width; width++) unit += (size_t)(*width - '0');
    return unit ? unit : view->part.size;
}

/* The start and the width of the number that holds a block's byte. */
static inline size_t sameframe_number_around_(const sameframe_view_ *view, size_t offset, size_t *size) {
    size_t start = offset - offset % sameframe_unit_(view);
    *size = 1;
    for (const char *width = view->widths; width; width++) {
        *size = (size_t)(*width - '0');
        if (offset < start + *size) break;
        start += *size;
    }
    return start;
}

/* Where the port keeps a block's byte. */
static inline size_t sameframe_native_offset_(const sameframe_view_ *view, size_t offset) {
    size_t size, start = sameframe_number_around_(view, offset, &size);
    return start + size - 1 - (offset - start);
}

static inline void sameframe_put_pixels_(sameframe_buffer_ *buffer, const sameframe_view_ *view,
                                         const unsigned char *from, size_t count) {
    /* By format: the lowest bit of red, green and blue, and then how many bits each has. */
    static const unsigned char layouts[][6] = {
        {16, 8, 0, 8, 8, 8}, {0, 8, 16, 8, 8, 8}, {24, 16, 8, 8, 8, 8}, {11, 5, 0, 5, 6, 5}, {0, 5, 10, 5, 5, 5}};
    const unsigned char *layout = layouts[view->format];
    unsigned char *to = (unsigned char *)sameframe_grow_(buffer, 3 * count);
    for (; count; count--, from += view->part.size) {
        uint32_t pixel = (uint32_t)sameframe_load_(from, view->part.size);
        for (size_t colour = 0; colour < 3; colour++) {
            unsigned bits = layout[3 + colour], level = pixel >> layout[colour] << (8 - bits) & 0xFF;
            *to++ = (unsigned char)(level | level >> bits);
        }
    }
}

/* Whole units of a block or a picture, as the protocol has them. */
static inline void sameframe_put_converted_(sameframe_buffer_ *buffer, const sameframe_view_ *view,
                                            const unsigned char *from, size_t size) {
    if (view->part.kind == 'p' && view->format != SAMEFRAME_RGB_BYTES) {
        sameframe_put_pixels_(buffer, view, from, size / view->part.size);
    } else if (view->widths) {
        unsigned char *to = (unsigned char *)sameframe_grow_(buffer, size);
        for (const unsigned char *end = from + size; from < end;) {
            for (const char *width = view->widths; *width; from += *width++ - '0') {
                for (int byte = *width - '0'; byte--;) *to++ = from[byte];
            }
        }
    } else {
        sameframe_put_bytes_(buffer, from, size);
    }
}

/* A block or a picture, whole and in base64. */
static inline void sameframe_put_whole_(sameframe_port *port, sameframe_buffer_ *buffer, const sameframe_view_ *view) {
    const sameframe_part *part = &view->part;
    port->scratch.length = 0;
    for (size_t row = 0; row < part->counts[0]; row++) {
        sameframe_put_converted_(&port->scratch, view, view->at + row * view->pitch, part->counts[1] * part->size);
    }
    if (part->kind == 'p') {
        sameframe_put_(buffer, "{\"picture\":{");
        sameframe_put_unsigned_(sameframe_put_key_(buffer, "width", 1), part->counts[1]);
        sameframe_put_unsigned_(sameframe_put_key_(buffer, "height", 0), part->counts[0]);
    }
    sameframe_put_(buffer, part->kind == 'p' ? ",\"rgb\":\"" : "{\"bytes\":\"");
    sameframe_put_base64_(buffer, &port->scratch);
    sameframe_put_(buffer, part->kind == 'p' ? "\"}}" : "\"}");
}

/* Bulk mode, which sends only what differs from a field's shadow. */

static inline void sameframe_put_run_(sameframe_port *port, sameframe_field_ *field, size_t row, size_t start, size_t end) {
    const sameframe_view_ *view = &field->view;
    const unsigned char *from = view->at + row * view->pitch + start;
    size_t size = view->part.size, sent_size = view->part.kind == 'p' ? 3 : 1;
    size_t offset = row * view->part.counts[1] * size + start;
    size_t numbers[2] = {offset / size * sent_size, (end - start) / size * sent_size};
    unsigned char *head = (unsigned char *)sameframe_grow_(&port->raw, 8);
    for (size_t byte = 0; byte < 8; byte++) head[byte] = (unsigned char)(numbers[byte / 4] >> byte % 4 * 8);
    sameframe_put_converted_(&port->raw, view, from, end - start);
    memcpy(field->shadow.text + offset, from, end - start);
}

/* Most of memory stays as it was, so it is passed over in chunks, and only then looked at in grains. */
static inline void sameframe_put_changed_runs_(sameframe_port *port, sameframe_field_ *field, size_t row, size_t at,
                                               size_t end) {
    const sameframe_view_ *view = &field->view;
    size_t unit = sameframe_unit_(view), grain = (31 / unit + 1) * unit, chunk = 32 * grain;
    const unsigned char *now = view->at + row * view->pitch;
    const char *before = field->shadow.text + row * view->part.counts[1] * view->part.size;
#define SAMEFRAME_DIFFERS_(step) memcmp(now + at, before + at, end - at < (step) ? end - at : (step))
    while (at < end) {
        if (!SAMEFRAME_DIFFERS_(chunk)) {
            at += chunk;
            continue;
        }
        while (!SAMEFRAME_DIFFERS_(grain)) at += grain;
        size_t start = at;
        while (at < end && SAMEFRAME_DIFFERS_(grain)) at += grain;
        sameframe_put_run_(port, field, row, start, at < end ? at : end);
    }
#undef SAMEFRAME_DIFFERS_
}

#ifdef SAMEFRAME_TRACKS_PAGES_
/* A userfaultfd in asynchronous mode has the kernel note writes, its own included, and PAGEMAP_SCAN lists them. The
 * numbers are those of <linux/userfaultfd.h> and <linux/fs.h>, which may be too old where the port is built. */

static inline long sameframe_system_call_(long number, long first, uintptr_t second, uintptr_t third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

static inline void sameframe_stop_tracking_(sameframe_tracker_ *tracker) {
    if (tracker->pid && tracker->faults >= 0) close((int)tracker->faults);
    if (tracker->pid && tracker->page_map >= 0) close((int)tracker->page_map);
    tracker->faults = tracker->page_map = -1;
}

static inline void sameframe_start_tracking_(sameframe_tracker_ *tracker, uintptr_t start, uintptr_t end) {
    enum { sys_ioctl = 16, sys_openat = 257, sys_userfaultfd = 323, close_on_exec = 0x80000, user_mode_only = 1 };
    enum { unpopulated_too = 1 << 13, asynchronous = 1 << 15, write_protect = 2 };
    const uintptr_t uffdio_api = 0xC018AA3F, uffdio_register = 0xC020AA00;
    uint64_t api[3] = {0xAA, unpopulated_too | asynchronous, 0}, range[4] = {start, end - start, write_protect, 0};
    sameframe_stop_tracking_(tracker);
    tracker->pid = getpid();
    tracker->start = start;
    tracker->end = end;
    tracker->scans = 0;
    tracker->faults = sameframe_system_call_(sys_userfaultfd, close_on_exec | user_mode_only, 0, 0);
    tracker->page_map = sameframe_system_call_(sys_openat, 0, (uintptr_t) "/proc/self/pagemap", close_on_exec);
    if (sameframe_system_call_(sys_ioctl, tracker->faults, uffdio_api, (uintptr_t)api) ||
        sameframe_system_call_(sys_ioctl, tracker->faults, uffdio_register, (uintptr_t)range)) {
        sameframe_stop_tracking_(tracker);
    }
}

/* Sends the changes in a block up to the offset that it returns, looking only at pages that may have been written. */
static inline size_t sameframe_put_written_pages_(sameframe_port *port, sameframe_field_ *field) {
    enum { sys_ioctl = 16, protect = 1, only_if_tracked = 2, page = 4096, capacity = 64 };
    enum { written = 2, shared = 4, paged_out = 16, suspect = written | shared | paged_out };
    const uintptr_t pagemap_scan = 0xC0606610, base = (uintptr_t)field->view.at;
    uintptr_t at = (base + page - 1) / page * page, end = (base + field->view.part.counts[1]) / page * page;
    sameframe_tracker_ *tracker = &field->tracker;
    if (!field->is_lasting || field->view.part.kind != 'b' || field->view.widths || end < at + 32 * page) return 0;
    if (tracker->pid != getpid() || tracker->start != at || tracker->end != end) sameframe_start_tracking_(tracker, at, end);
    if (tracker->page_map < 0) return 0;
    /* Protecting a page costs a fault at its next write, so busy pages are left open for a while. */
    uint64_t flags = only_if_tracked | (tracker->scans++ % 64 ? 0 : protect);
    sameframe_put_changed_runs_(port, field, 0, 0, at - base);
    while (at < end) {
        /* A shared page may be written through another address, so it always counts, in memory or out. */
        uint64_t found[capacity][3] = {{0}};
        uint64_t scan[12] = {sizeof scan, flags, at, end, 0, (uintptr_t)found, capacity, 0, 0, 0, suspect, written};
        long count = sameframe_system_call_(sys_ioctl, tracker->page_map, pagemap_scan, (uintptr_t)scan);
        if (count < 0 || scan[4] <= at) {
            sameframe_stop_tracking_(tracker);
            break;
        }
        for (long index = 0; index < count; index++) {
            sameframe_put_changed_runs_(port, field, 0, found[index][0] - base, found[index][1] - base);
        }
        at = count && found[count - 1][1] > scan[4] ? found[count - 1][1] : scan[4];
    }
    return at - base;
}
#else
#define sameframe_put_written_pages_(port, field) 0
#define sameframe_stop_tracking_(tracker) (void)0
#endif

static inline void sameframe_put_runs_(sameframe_port *port, sameframe_field_ *field, int is_new) {
    const sameframe_part *part = &field->view.part;
    long long runs[2] = {(long long)port->raw.length, 0};
    long long sides[2] = {(long long)part->counts[1], (long long)part->counts[0]};
    for (size_t row = 0; row < part->counts[0]; row++) {
        if (is_new) sameframe_put_run_(port, field, row, 0, part->counts[1] * part->size);
        else sameframe_put_changed_runs_(port, field, row, sameframe_put_written_pages_(port, field), part->counts[1] * part->size);
    }
    runs[1] = (long long)port->raw.length;
    if (part->kind == 'p') sameframe_put_list_(sameframe_put_key_(&port->bulk, "picture", 1), sides, 2);
    else sameframe_put_integer_(sameframe_put_key_(&port->bulk, "size", 1), sides[0]);
    sameframe_put_list_(sameframe_put_key_(&port->bulk, "runs", 0), runs, 2);
}

static inline void sameframe_put_items_(sameframe_buffer_ *buffer, sameframe_field_ *field, int is_new) {
    sameframe_part element = sameframe_element_(field->view.part);
    size_t size = sameframe_span_(&element), sent = 0;
    sameframe_put_unsigned_(sameframe_put_key_(buffer, "count", 1), field->view.part.counts[0]);
    sameframe_put_(buffer, ",\"items\":[");
    for (size_t index = 0; index < field->view.part.counts[0]; index++) {
        const unsigned char *now = field->view.at + index * size;
        if (!is_new && !memcmp(now, field->shadow.text + index * size, size)) continue;
        memcpy(field->shadow.text + index * size, now, size);
        sameframe_put_(buffer, sent++ ? ",[" : "[");
        sameframe_put_unsigned_(buffer, index);
        sameframe_put_(buffer, ",");
        sameframe_put_part_(buffer, &element, now);
        sameframe_put_(buffer, "]");
    }
    sameframe_put_(buffer, "]");
}

static inline void sameframe_forget_shadows_(sameframe_port *port) {
    for (size_t index = 0; index < sameframe_field_count_(port); index++) sameframe_field_at_(port, index)->shadow.length = 0;
}

static inline void sameframe_put_field_(sameframe_port *port, sameframe_field_ *field) {
    const sameframe_view_ *view = &field->view;
    int is_bytes = view->part.kind == 'b' || view->part.kind == 'p', is_new = !field->shadow.length;
    field->is_answered = 1;
    if (!view->at) {
        sameframe_field_absent(port, field->name.text);
    } else if (port->is_bulk && view->part.depth) {
        if (is_new) sameframe_grow_(&field->shadow, sameframe_span_(&view->part));
        sameframe_put_(sameframe_put_key_(&port->bulk, field->name.text, !port->bulk.length), "{");
        if (is_bytes) sameframe_put_runs_(port, field, is_new);
        else sameframe_put_items_(&port->bulk, field, is_new);
        sameframe_put_(&port->bulk, "}");
    } else if (is_bytes) {
        sameframe_put_whole_(port, sameframe_begin_field_(port, field->name.text), view);
    } else {
        sameframe_put_part_(sameframe_begin_field_(port, field->name.text), &view->part, view->at);
    }
}

static inline sameframe_view_ sameframe_view_of_(const void *at, char kind, size_t size, int depth, size_t rows,
                                                 size_t columns) {
    sameframe_view_ view = {(unsigned char *)(uintptr_t)at, {"", 0, kind, size, depth, {rows, columns}, NULL, 0},
                            NULL, 0, SAMEFRAME_RGB_BYTES};
    return view;
}

static inline void sameframe_share_(sameframe_port *port, const char *name, sameframe_view_ view) {
    sameframe_field_ *field = sameframe_find_or_add_(port, name);
    const sameframe_part *was = &field->view.part, *is = &view.part;
    if (was->kind != is->kind || was->size != is->size || was->counts[0] != is->counts[0] ||
        was->counts[1] != is->counts[1] || was->members != is->members || field->view.widths != view.widths ||
        field->view.format != view.format) {
        field->shadow.length = 0;
    }
    field->view = view;
    field->is_lasting = !sameframe_is_step(port);
    if (!field->is_lasting && field->is_wanted) sameframe_put_field_(port, field);
}

static inline void sameframe_share_typed_(sameframe_port *port, const char *name, const void *at, char kind, size_t size,
                                          int depth, size_t count, const sameframe_part *members, size_t member_count) {
    sameframe_view_ view = sameframe_view_of_(at, kind, size, depth, count, 0);
    view.part.members = members;
    view.part.member_count = member_count;
    sameframe_share_(port, name, view);
}

/* Fields by their place in memory, where a debugger can watch them. A null pointer is an absent field.
 *
 * During a step, each of these reads the memory at once, for that tick. Before the first sameframe_next, it
 * holds for the whole run: the memory is read as each tick ends, and written when the field is set or given. */

/* A block in the console's layout. */
static inline void sameframe_bytes(sameframe_port *port, const char *name, const void *bytes, size_t size) {
    sameframe_share_(port, name, sameframe_view_of_(bytes, 'b', 1, 2, 1, size));
}

/* A block of native numbers, to be sent big-endian. `widths` is a string literal of their sizes, which repeats:
 * "2" for an array of uint16_t, "1124" for structs of two bytes, a uint16_t and a uint32_t. */
static inline void sameframe_big_endian(sameframe_port *port, const char *name, const void *numbers, size_t size,
                                        const char *widths) {
    const uint16_t probe = 1;
    sameframe_view_ view = sameframe_view_of_(numbers, 'b', 1, 2, 1, size);
    view.widths = widths;
    if (!*widths || widths[strspn(widths, "1248")] || size % sameframe_unit_(&view)) {
        fprintf(stderr, "sameframe.h: the widths \"%s\" of `%s` must be 1, 2, 4 or 8, and fill its %lu bytes\n", widths,
                name, (unsigned long)size);
        exit(2);
    }
    if (!*(const unsigned char *)&probe) view.widths = NULL;
    sameframe_share_(port, name, view);
}

/* A picture, whose rows start `pitch` bytes apart. */
static inline void sameframe_picture(sameframe_port *port, const char *name, const void *pixels, size_t width,
                                     size_t height, size_t pitch, sameframe_format format) {
    size_t size = format == SAMEFRAME_RGB_BYTES ? 3 : format >= SAMEFRAME_RGB565 ? 2 : 4;
    sameframe_view_ view = sameframe_view_of_(pixels, 'p', size, 2, height, width);
    view.pitch = pitch;
    view.format = format;
    sameframe_share_(port, name, view);
}

/* In C these macros learn a number's type by __typeof__, which GCC, Clang and Visual Studio 17.9 have. */
#ifdef __cplusplus
extern "C++" {
#include <type_traits>
template <class T> constexpr char sameframe_kind_of_() {
    return std::is_floating_point<T>::value ? 'f' : std::is_signed<T>::value || std::is_enum<T>::value ? 'i' : 'u';
}
}
#define SAMEFRAME_KIND_(number) sameframe_kind_of_<typename std::decay<decltype(number)>::type>()
#else
#define SAMEFRAME_KIND_OF_(T) ((T)0.5 > (T)0 && (T)0.5 < (T)1 ? 'f' : (T)-1 < (T)1 ? 'i' : 'u')
#define SAMEFRAME_KIND_(number) SAMEFRAME_KIND_OF_(__typeof__(number))
#endif

/* A variable that is a number, and an array of `count` numbers. */
#define SAMEFRAME_NUMBER(port, name, variable) \
    sameframe_share_typed_(port, name, (const void *)&(variable), SAMEFRAME_KIND_(variable), sizeof(variable), 0, 0, NULL, 0)
#define SAMEFRAME_NUMBERS(port, name, pointer, count) \
    sameframe_share_typed_(port, name, pointer, SAMEFRAME_KIND_(*(pointer)), sizeof *(pointer), 1, count, NULL, 0)

/* A struct, and an array of `count` structs. `table` is a static array of sameframe_part. */
#define SAMEFRAME_STRUCT(port, name, pointer, table) \
    sameframe_share_typed_(port, name, pointer, 's', sizeof *(pointer), 0, 0, table, SAMEFRAME_COUNT_(table))
#define SAMEFRAME_STRUCTS(port, name, pointer, count, table) \
    sameframe_share_typed_(port, name, pointer, 's', sizeof *(pointer), 1, count, table, SAMEFRAME_COUNT_(table))

#define SAMEFRAME_IN_(Type, member) (((Type *)0)->member)
#define SAMEFRAME_PART_(Type, member, name, one, depth, rows, columns) \
    {name, offsetof(Type, member), SAMEFRAME_KIND_(one), sizeof(one), depth, {rows, columns}, NULL, 0}

/* The rows of a table: a number under its own name or the scenario's, an array, an array of arrays, a struct, and
 * an array of structs. `member` may be nested, as in pos.x. */
#define SAMEFRAME_MEMBER(Type, member) SAMEFRAME_MEMBER_AS(Type, member, #member)
#define SAMEFRAME_MEMBER_AS(Type, member, name) SAMEFRAME_PART_(Type, member, name, SAMEFRAME_IN_(Type, member), 0, 0, 0)
#define SAMEFRAME_MEMBER_ARRAY(Type, member, name) \
    SAMEFRAME_PART_(Type, member, name, SAMEFRAME_IN_(Type, member)[0], 1, SAMEFRAME_COUNT_(SAMEFRAME_IN_(Type, member)), 0)
#define SAMEFRAME_MEMBER_GRID(Type, member, name)                                  \
    SAMEFRAME_PART_(Type, member, name, SAMEFRAME_IN_(Type, member)[0][0], 2,      \
                    SAMEFRAME_COUNT_(SAMEFRAME_IN_(Type, member)), SAMEFRAME_COUNT_(SAMEFRAME_IN_(Type, member)[0]))
#define SAMEFRAME_MEMBER_STRUCT(Type, member, name, table) \
    {name, offsetof(Type, member), 's', sizeof SAMEFRAME_IN_(Type, member), 0, {0, 0}, table, SAMEFRAME_COUNT_(table)}
#define SAMEFRAME_MEMBER_STRUCTS(Type, member, name, table)                        \
    {name, offsetof(Type, member), 's', sizeof SAMEFRAME_IN_(Type, member)[0], 1,  \
     {SAMEFRAME_COUNT_(SAMEFRAME_IN_(Type, member)), 0}, table, SAMEFRAME_COUNT_(table)}

/* Parts of fields, which are set and located. A function that can fail gives NULL, or why it did. */

/* A string's text, which lasts until the next use of `buffer`. */
static inline const char *sameframe_text_(sameframe_buffer_ *buffer, sameframe_json string) {
    buffer->length = 0;
    sameframe_grow_(buffer, 0);
    for (string = string && *string == '"' ? string + 1 : ""; *string && *string != '"'; string++) {
        string += *string == '\\' && string[1];
        *sameframe_grow_(buffer, 1) = *string;
    }
    return buffer->text;
}

/* Reads [3], [0x10] or [4..6], and gives what follows. */
static inline const char *sameframe_indices_(const char *path, size_t count, size_t *start, size_t *end) {
    char *rest;
    if (*path != '[') return NULL;
    *start = (size_t)strtoul(path + 1, &rest, 0);
    *end = strncmp(rest, "..", 2) ? *start + 1 : (size_t)strtoul(rest + 2, &rest, 0);
    return *rest == ']' && *start < *end && *end <= count ? rest + 1 : NULL;
}

/* Narrows a struct or an array to the part that a path like [33].x names. */
static inline const char *sameframe_follow_(sameframe_view_ *view, const char *path) {
    sameframe_part *part = &view->part;
    while (*path) {
        size_t index = 0, end, length = strcspn(path + 1, ".[");
        if (part->depth) {
            path = sameframe_indices_(path, part->counts[0], &index, &end);
            if (!path || end != index + 1) return "the port's array has no such element";
            *part = sameframe_element_(*part);
            view->at += index * sameframe_span_(part);
            continue;
        }
        while (index < part->member_count &&
               (strncmp(part->members[index].name, path + 1, length) || part->members[index].name[length])) {
            index++;
        }
        if (*path != '.' || index == part->member_count) return "the port's table has no such member";
        *part = part->members[index];
        view->at += part->offset;
        path += 1 + length;
    }
    return NULL;
}

static inline void sameframe_store_number_(const sameframe_part *part, unsigned char *at, sameframe_json value) {
    uint64_t wide = *value == 't' ? 1 : (uint64_t)sameframe_integer(value);
    uint32_t word = (uint32_t)wide;
    uint16_t half = (uint16_t)wide;
    double real = sameframe_real(value);
    float narrow = (float)real;
    if (part->kind == 'f') memcpy(at, part->size == 4 ? (void *)&narrow : (void *)&real, part->size == 4 ? 4 : 8);
    else if (part->size == 8) memcpy(at, &wide, 8);
    else if (part->size == 4) memcpy(at, &word, 4);
    else if (part->size == 2) memcpy(at, &half, 2);
    else *at = (unsigned char)wide;
}

/* What is null or left out stays as it is. */
static inline const char *sameframe_store_(const sameframe_part *part, unsigned char *at, sameframe_json value) {
    const char *failure = NULL;
    if (!value || *value == 'n') return NULL;
    if (part->depth) {
        sameframe_part element = sameframe_element_(*part);
        size_t index = 0;
        if (*value != '[') return "it is an array in the port, and needs a list";
        for (value = sameframe_item(value, 0); value && !failure; value = sameframe_following_(sameframe_end_of_(value))) {
            if (index == part->counts[0]) return "the list is longer than the port's array";
            failure = sameframe_store_(&element, at + index++ * sameframe_span_(&element), value);
        }
    } else if (part->kind == 's') {
        sameframe_json bytes = sameframe_member(value, "bytes");
        if (*value != '{' || (bytes && *bytes == '"')) return "it is a struct in the port, and needs its members";
        for (const sameframe_part *member = part->members; member < part->members + part->member_count && !failure; member++) {
            failure = sameframe_store_(member, at + member->offset, sameframe_member(value, member->name));
        }
    } else if (*value == '{' || *value == '[') {
        return "it is a number in the port";
    } else {
        sameframe_store_number_(part, at, value);
    }
    return failure;
}

/* All of a block, the bytes from an offset on, or one byte as a number. */
static inline const char *sameframe_store_bytes_(const sameframe_view_ *view, const char *path, sameframe_json value) {
    const char *text = sameframe_member(value, "bytes"), *digits = sameframe_base64_digits_();
    size_t offset = 0, end, size = view->part.counts[1];
    const char *rest = *path ? sameframe_indices_(path, size, &offset, &end) : "";
    if (!rest || *rest) return "it is a block in the port, and has no such offset";
    if (*path && *value >= '0' && *value <= '9') {
        view->at[sameframe_native_offset_(view, offset)] = (unsigned char)sameframe_integer(value);
        return NULL;
    }
    if (!text || *text++ != '"') return "it is a block in the port, and needs bytes";
    size_t length = strspn(text, digits), count = length / 4 * 3 + length % 4 * 3 / 4;
    if (text[length] != '=' && text[length] != '"') return "its text is not base64";
    if (*path ? count > size - offset : count != size) return "the port's block has another length";
    for (unsigned group = 0, bits = 0; length--; text++) {
        group = group << 6 | (unsigned)(strchr(digits, *text) - digits);
        if ((bits += 6) >= 8) view->at[sameframe_native_offset_(view, offset++)] = (unsigned char)(group >> (bits -= 8));
    }
    return NULL;
}

/* Writes what a name like objects[3].x stands for. A field's own name may hold dots and brackets. */
static inline const char *sameframe_set_(sameframe_port *port, const char *name, sameframe_json value) {
    sameframe_field_ *field = NULL;
    size_t length = strlen(name);
    while (length && (!strchr(".[", name[length]) || !(field = sameframe_find_(port, name, length)))) length--;
    if (!field || !field->is_lasting || !field->view.at) return "its memory was not named before the first sameframe_next";
    sameframe_view_ view = field->view;
    if (view.part.kind == 'p') return "it is a picture";
    if (view.part.kind == 'b') return sameframe_store_bytes_(&view, name + length, value);
    const char *failure = sameframe_follow_(&view, name + length);
    return failure ? failure : sameframe_store_(&view.part, view.at, value);
}

static inline void sameframe_refuse_(sameframe_port *port, const char *name, const char *failure) {
    char message[400];
    snprintf(message, sizeof message, "`%.100s`: %s", name, failure);
    sameframe_error(port, message);
}

/* What is given need not have a place in memory: the port may read it with sameframe_given. */
static inline void sameframe_set_each_(sameframe_port *port, sameframe_json object, int is_given) {
    sameframe_json key = object && *object == '{' ? sameframe_following_(object + 1) : NULL, value;
    for (; key && (value = sameframe_following_(sameframe_end_of_(key))) != NULL;
         key = sameframe_following_(sameframe_end_of_(value))) {
        const char *name = sameframe_text_(&port->scratch, key), *failure;
        const sameframe_field_ *field = is_given ? sameframe_find_(port, name, strlen(name)) : NULL;
        if (is_given && !(field && field->is_lasting)) continue;
        if ((failure = sameframe_set_(port, name, value)) != NULL) sameframe_refuse_(port, name, failure);
    }
}

/* Narrows a block to some bytes, or to the whole numbers that hold them. */
static inline const char *sameframe_follow_bytes_(sameframe_view_ *view, const char *path) {
    size_t start = 0, end = view->part.counts[1], first_size, last_size;
    const char *rest = *path ? sameframe_indices_(path, end, &start, &end) : "";
    if (!rest || *rest || !end) return "it is a block in the port, and has no such offset";
    size_t first = sameframe_number_around_(view, start, &first_size);
    size_t after = sameframe_number_around_(view, end - 1, &last_size) + last_size;
    int is_one_byte = end == start + 1;
    view->at += is_one_byte ? sameframe_native_offset_(view, start) : first;
    view->part.size = is_one_byte ? 1 : after - first;
    view->part.kind = is_one_byte || first_size == end - start ? 'u' : 'b';
    view->part.depth = 0;
    return NULL;
}

static inline void sameframe_locate_(sameframe_port *port) {
    const char *name = sameframe_text_(&port->scratch, sameframe_request(port, "field"));
    const sameframe_field_ *field = sameframe_find_(port, name, strlen(name));
    if (!field || !field->view.at) {
        sameframe_refuse_(port, name, "its address is not known; give it with SAMEFRAME_NUMBER or the like, and for "
                                      "the first tick, before the first sameframe_next");
        return;
    }
    sameframe_view_ view = field->view;
    const char *path = sameframe_text_(&port->scratch, sameframe_request(port, "path"));
    const char *failure = view.part.kind == 'p'   ? "a picture is not watched"
                          : view.part.kind == 'b' ? sameframe_follow_bytes_(&view, path)
                                                  : sameframe_follow_(&view, path);
    if (failure) sameframe_refuse_(port, field->name.text, failure);
    sameframe_put_unsigned_(sameframe_put_key_(&port->result, "address", 1), (uintptr_t)view.at);
    sameframe_put_unsigned_(sameframe_put_key_(&port->result, "size", 0), sameframe_span_(&view.part));
    if (!view.part.depth && strchr("iuf", view.part.kind)) {
        char type[16];
        snprintf(type, sizeof type, "%c%u", view.part.kind, (unsigned)(8 * view.part.size));
        sameframe_put_string_(sameframe_put_key_(&port->result, "type", 0), type);
    }
#ifdef SAMEFRAME_UNIX
    sameframe_put_integer_(sameframe_put_key_(&port->result, "pid", 0), getpid());
#endif
}

/* Calls with no signature. */

/* Before the first sameframe_next: this memory is laid out as the original's is at `address`. Before such a
 * call, it gets what the original read. What the call changes in it is sent back. */
static inline void sameframe_memory(sameframe_port *port, uint32_t address, void *at, size_t size) {
    sameframe_region_ region = {(unsigned char *)at, address, size};
    sameframe_put_bytes_(&port->regions, &region, sizeof region);
}

static inline void sameframe_load_memory_(sameframe_port *port) {
    const sameframe_region_ *regions = SAMEFRAME_ITEMS_(port->regions, sameframe_region_);
    sameframe_json runs = sameframe_request(port, "memory");
    port->regions_before.length = 0;
    for (size_t index = 0; runs && index < port->regions.length / sizeof *regions; index++) {
        const sameframe_region_ *region = &regions[index];
        for (sameframe_json run = sameframe_item(runs, 0); run; run = sameframe_following_(sameframe_end_of_(run))) {
            size_t at = (size_t)sameframe_integer(sameframe_member(run, "at")), count = sameframe_copy(run, NULL, 0);
            if (at >= region->address + region->size || at + count <= region->address) continue;
            port->scratch.length = 0;
            sameframe_copy(run, sameframe_grow_(&port->scratch, count), count);
            for (size_t offset = 0; offset < count; offset++) {
                size_t inside = at + offset - region->address;
                if (inside < region->size) region->at[inside] = (unsigned char)port->scratch.text[offset];
            }
        }
        sameframe_put_bytes_(&port->regions_before, region->at, region->size);
    }
}

/* Makes the result of a call with no signature out of its return value, registers and writes. */
static inline void sameframe_gather_writes_(sameframe_port *port) {
    const sameframe_region_ *regions = SAMEFRAME_ITEMS_(port->regions, sameframe_region_);
    const unsigned char *before = (const unsigned char *)port->regions_before.text;
    sameframe_buffer_ *all = &port->scratch, spare;
    const char *comma = "";
    all->length = 0;
    sameframe_put_(all, "{\"writes\":[");
    for (size_t index = 0; before && index < port->regions.length / sizeof *regions; before += regions[index++].size) {
        const unsigned char *now = regions[index].at;
        for (size_t at = 0, end, size = regions[index].size; at < size; at = end) {
            end = at + 256;
            if (end <= size && !memcmp(now + at, before + at, 256)) continue;
            for (end = end < size ? end : size; at < end && now[at] == before[at];) at++;
            for (end = at; end < size && now[end] != before[end];) end++;
            if (at == end) continue;
            sameframe_put_(all, comma);
            sameframe_put_(all, "{\"at\":");
            sameframe_put_unsigned_(all, regions[index].address + at);
            sameframe_put_blob_(all, ",", now + at, end - at);
            comma = ",";
        }
    }
    sameframe_put_(all, "],\"registers\":{");
    sameframe_put_bytes_(all, port->registers.text, port->registers.length);
    sameframe_put_(all, "}");
    if (port->result.length && strcmp(port->result.text, "null")) {
        sameframe_put_(sameframe_put_key_(all, "ret", 0), port->result.text);
    }
    sameframe_put_(all, "}");
    spare = port->result, port->result = *all, *all = spare;
}

/* Saving and restoring. */

/* Before the first sameframe_next: this memory is part of what a save keeps. Name all that a tick can change. */
static inline void sameframe_state(sameframe_port *port, void *at, size_t size) {
    sameframe_block_ block = {at, size};
    sameframe_put_bytes_(&port->state, &block, sizeof block);
}

/* The slots are kept in order, so that one of many thousands is found at once. */
static inline sameframe_buffer_ *sameframe_slot_at_(sameframe_port *port, long long slot) {
    size_t count = port->slots.length / sizeof(sameframe_slot_), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (SAMEFRAME_ITEMS_(port->slots, sameframe_slot_)[middle].slot < slot) low = middle + 1;
        else high = middle;
    }
    if (low == count || SAMEFRAME_ITEMS_(port->slots, sameframe_slot_)[low].slot != slot) {
        sameframe_slot_ empty = {slot, {NULL, 0, 0}};
        sameframe_grow_(&port->slots, sizeof empty);
        sameframe_slot_ *place = SAMEFRAME_ITEMS_(port->slots, sameframe_slot_) + low;
        memmove(place + 1, place, (count - low) * sizeof empty);
        *place = empty;
    }
    return &SAMEFRAME_ITEMS_(port->slots, sameframe_slot_)[low].bytes;
}

static inline const char *sameframe_copy_state_(sameframe_port *port, long long slot, int is_save) {
    sameframe_buffer_ *saved = sameframe_slot_at_(port, slot);
    const sameframe_block_ *blocks = SAMEFRAME_ITEMS_(port->state, sameframe_block_);
    if (!port->state.length) return "this port cannot save; see sameframe_state";
    if (!is_save && !saved->length) return "nothing was saved in that slot";
    if (is_save) saved->length = 0;
    for (size_t index = 0, at = 0; index < port->state.length / sizeof *blocks; at += blocks[index++].size) {
        if (is_save) sameframe_put_bytes_(saved, blocks[index].at, blocks[index].size);
        else memcpy(blocks[index].at, saved->text + at, blocks[index].size);
    }
    return NULL;
}

#ifdef SAMEFRAME_FORKS_
/* A save is a sleeping copy of the process, its keeper, which forks a new player whenever a byte comes down its pipe.
 * The first process stays as the supervisor. It holds those pipes, and ends as the last player does. */

enum { SAMEFRAME_SAVE_, SAMEFRAME_RESTORE_, SAMEFRAME_ENDED_ };

/* Sends a note of a kind and a number with any descriptor, or receives one. */
static inline int sameframe_pass_note_(int line, int is_send, long long note[2], int *descriptor) {
    union {
        size_t alignment;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control;
    struct iovec data = {note, 2 * sizeof *note};
    struct msghdr message;
    memset(&message, 0, sizeof message);
    memset(&control, 0, sizeof control);
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control.bytes;
    message.msg_controllen = sizeof control.bytes;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (is_send) {
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        memcpy(CMSG_DATA(rights), descriptor, sizeof(int));
        if (*descriptor < 0) message.msg_control = NULL, message.msg_controllen = 0;
    }
    ssize_t length;
    do length = is_send ? sendmsg(line, &message, 0) : recvmsg(line, &message, MSG_WAITALL);
    while (length < 0 && errno == EINTR);
    if (!is_send) *descriptor = -1;
    if (!is_send && length > 0 && rights->cmsg_len >= CMSG_LEN(sizeof(int))) memcpy(descriptor, CMSG_DATA(rights), sizeof(int));
    return length == (ssize_t)data.iov_len;
}

static inline int sameframe_read_byte_(int line) {
    char byte = 0;
    while (read(line, &byte, 1) < 0 && errno == EINTR) continue;
    return byte;
}

/* Forks a player, in which it returns 1. The keeper waits for that to end, and reports how. */
static inline int sameframe_fork_player_(sameframe_port *port) {
    int status = 0, none = -1;
    pid_t player = fork();
    if (!player) return 1;
    while (player > 0 && waitpid(player, &status, 0) < 0 && errno == EINTR) continue;
    long long note[2] = {SAMEFRAME_ENDED_, player < 0 ? 2 : WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status)};
    sameframe_pass_note_(port->supervisor, 1, note, &none);
    return 0;
}

static inline void sameframe_supervise_(sameframe_port *port, int line) {
    long long note[2] = {SAMEFRAME_ENDED_, 2};
    int waker;
    while (sameframe_pass_note_(line, 0, note, &waker) && note[0] != SAMEFRAME_ENDED_) {
        sameframe_buffer_ *saved = sameframe_slot_at_(port, note[1]);
        int old = saved->length ? *SAMEFRAME_ITEMS_(*saved, int) : -1;
        char is_done = (note[0] == SAMEFRAME_SAVE_ ? waker : old) >= 0;
        if (write(line, &is_done, 1) != 1 || !is_done) continue;
        if (note[0] == SAMEFRAME_SAVE_) {
            if (old >= 0) close(old);
            saved->length = 0;
            sameframe_put_bytes_(saved, &waker, sizeof waker);
        } else if (!sameframe_pass_note_(line, 0, note, &waker) || write(old, &is_done, 1) != 1) {
            _exit(2);
        }
    }
    if (note[1] < 0) signal((int)-note[1], SIG_DFL), raise((int)-note[1]);
    _exit(note[0] == SAMEFRAME_ENDED_ ? (int)note[1] : 2);
}

/* Returns in the first player. */
static inline int sameframe_start_supervisor_(sameframe_port *port) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return 0;
    pid_t keeper = fork();
    close(ends[keeper != 0]);
    if (keeper < 0) return close(ends[0]), 0;
    if (keeper) sameframe_supervise_(port, ends[0]);
    port->supervisor = ends[1];
    if (!sameframe_fork_player_(port)) _exit(0);
    return 1;
}

static inline const char *sameframe_fork_state_(sameframe_port *port, long long slot, int is_save) {
    static const char refused[] = "the system allows no more processes or open files, and each slot takes one";
    long long note[2] = {is_save ? SAMEFRAME_SAVE_ : SAMEFRAME_RESTORE_, slot};
    int ends[2] = {-1, -1};
    /* No process may take along input that it has read ahead, or output that it has yet to write. */
    fflush(stdin);
    fflush(NULL);
    if (!port->supervisor && !sameframe_start_supervisor_(port)) return refused;
    if (!is_save) {
        if (sameframe_pass_note_(port->supervisor, 1, note, &ends[1]) && sameframe_read_byte_(port->supervisor)) _exit(0);
        return "nothing was saved in that slot";
    }
    /* The keepers of slots that were saved over. */
    while (waitpid(-1, NULL, WNOHANG) > 0) continue;
    if (pipe(ends)) return refused;
    pid_t keeper = fork();
    if (!keeper) {
        close(ends[1]);
        do {
            if (!sameframe_read_byte_(ends[0])) _exit(0);
        } while (!sameframe_fork_player_(port));
        close(ends[0]);
        sameframe_forget_shadows_(port);
        return NULL;
    }
    int is_kept = keeper > 0 && sameframe_pass_note_(port->supervisor, 1, note, &ends[1]) && sameframe_read_byte_(port->supervisor);
    close(ends[0]);
    close(ends[1]);
    return is_kept ? NULL : refused;
}
#endif

static inline int sameframe_can_fork_(void) {
#ifdef SAMEFRAME_FORKS_
    return 1;
#else
    return 0;
#endif
}

static inline void sameframe_save_or_restore_(sameframe_port *port, int is_save) {
    long long slot = sameframe_integer(sameframe_request(port, "slot"));
#ifdef SAMEFRAME_FORKS_
    const char *failure = (port->state.length ? sameframe_copy_state_ : sameframe_fork_state_)(port, slot, is_save);
#else
    const char *failure = sameframe_copy_state_(port, slot, is_save);
#endif
    if (failure) sameframe_error(port, failure);
}

/* The conversation. */

static inline void sameframe_take_output_(sameframe_port *port) {
#ifdef SAMEFRAME_UNIX
    port->output = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
#elif defined(_WIN32)
    port->output = _dup(1);
    _setmode(port->output, _O_BINARY);
    _dup2(2, 1);
#else
    port->output = 1;
#endif
}

static inline void sameframe_send_(const sameframe_port *port, const char *text, size_t length) {
    while (length) {
        size_t piece = length < 0x1000000 ? length : 0x1000000;
#ifdef SAMEFRAME_UNIX
        long sent = (long)write(port->output, text, piece);
#elif defined(_WIN32)
        long sent = _write(port->output, text, (unsigned)piece);
#else
        long sent = port->output && fwrite(text, 1, piece, stdout) == piece && !fflush(stdout) ? (long)piece : 0;
#endif
        if (sent <= 0) return;
        text += sent;
        length -= (size_t)sent;
    }
}

static inline void sameframe_put_between_(sameframe_buffer_ *line, const char *before, const sameframe_buffer_ *text,
                                          const char *after) {
    sameframe_put_(line, before);
    sameframe_put_bytes_(line, text->text, text->length);
    sameframe_put_(line, after);
}

static inline void sameframe_put_step_(sameframe_port *port, sameframe_buffer_ *line) {
    if (port->raw.length) {
        sameframe_put_(line, "#");
        sameframe_put_unsigned_(line, port->raw.length);
        sameframe_put_between_(line, "\n", &port->raw, "");
    }
    sameframe_put_between_(line, "{\"fields\":{", &port->fields, "}");
    if (port->bulk.length) sameframe_put_between_(line, ",\"bulk\":{", &port->bulk, "}");
    sameframe_put_between_(line, ",\"events\":[", &port->events, "]}\n");
}

/* `kind` is 's' for a step, 'c' for a call, or 0 if the result holds the answer's own members. */
static inline void sameframe_answer_(sameframe_port *port, char kind) {
    sameframe_buffer_ *line = &port->request;
    for (size_t index = 0; index < sameframe_field_count_(port); index++) {
        sameframe_field_ *field = sameframe_field_at_(port, index);
        if (kind == 's' && field->is_lasting && field->is_wanted && !field->is_answered) sameframe_put_field_(port, field);
        field->is_answered = 0;
    }
    if (kind == 'c' && (port->result.length || port->registers.length) && sameframe_request(port, "registers")) {
        sameframe_gather_writes_(port);
    }
    if (kind == 'c' && !port->result.length && !port->error.length) sameframe_error(port, "this port has no such function");
    line->length = 0;
    port->buttons[0] = port->buttons[1] = NULL;
    if (port->error.length) {
        sameframe_put_between_(line, "{\"error\":", &port->error, "}\n");
        if (kind == 's') sameframe_forget_shadows_(port);
    } else if (kind == 's') {
        sameframe_put_step_(port, line);
    } else if (kind == 'c') {
        sameframe_put_between_(line, "{\"result\":", &port->result, "");
        sameframe_put_between_(line, ",\"events\":[", &port->events, "]}\n");
    } else {
        sameframe_put_between_(line, "{", &port->result, "}\n");
    }
    /* It goes out at once, even with more steps waiting, so that a crash or a hang is seen on its own tick. */
    sameframe_send_(port, line->text, line->length);
    line->length = port->fields.length = port->bulk.length = port->raw.length = 0;
    port->events.length = port->result.length = port->error.length = port->registers.length = 0;
}

static inline void sameframe_greet_(sameframe_port *port) {
    sameframe_json names = sameframe_request(port, "fields");
    int can_set = 0;
    port->hello.length = 0;
    sameframe_put_(&port->hello, sameframe_past_blanks_(port->request.text));
    port->wants_only_listed = names != NULL;
    port->is_bulk = 0;
    for (size_t index = 0; index < sameframe_field_count_(port); index++) {
        sameframe_field_at_(port, index)->is_wanted = !names;
        can_set |= sameframe_field_at_(port, index)->is_lasting;
    }
    for (sameframe_json name = sameframe_item(names, 0); name; name = sameframe_following_(sameframe_end_of_(name))) {
        sameframe_find_or_add_(port, sameframe_text_(&port->scratch, name))->is_wanted = 1;
    }
    sameframe_put_(&port->result, "\"protocol\":1,\"can\":[");
    sameframe_put_(&port->result, port->state.length || sameframe_can_fork_() ? "\"save\"," : "");
    sameframe_put_(&port->result, can_set ? "\"set\"," : "");
    sameframe_put_(&port->result, "\"ahead\",\"bulk\",\"locate\"]");
}

static inline void sameframe_begin_step_(sameframe_port *port) {
    sameframe_json pads = sameframe_request(port, "pads");
    for (size_t pad = 0; pad < 2; pad++) port->buttons[pad] = sameframe_member(sameframe_item(pads, pad), "buttons");
    if (strstr(port->request.text, "\"given\"")) sameframe_set_each_(port, sameframe_request(port, "given"), 1);
}

/* Deals with the request, unless it is one for the program. */
static inline int sameframe_handle_(sameframe_port *port) {
    sameframe_json op = sameframe_request(port, "op");
    if (sameframe_equals(op, "step")) return sameframe_begin_step_(port), 0;
    if (sameframe_equals(op, "call")) return sameframe_load_memory_(port), 0;
    if (sameframe_equals(op, "hello")) sameframe_greet_(port);
    else if (sameframe_equals(op, "bulk")) port->is_bulk = 1, sameframe_forget_shadows_(port);
    else if (sameframe_equals(op, "set")) sameframe_set_each_(port, sameframe_request(port, "fields"), 0);
    else if (sameframe_equals(op, "save")) sameframe_save_or_restore_(port, 1);
    else if (sameframe_equals(op, "restore")) sameframe_save_or_restore_(port, 0);
    else if (sameframe_equals(op, "locate")) sameframe_locate_(port);
    else return 0;
    sameframe_answer_(port, 0);
    return 1;
}

static inline int sameframe_read_line_(sameframe_buffer_ *line) {
    char piece[1024];
    line->length = 0;
    while (fgets(piece, sizeof piece, stdin)) {
        sameframe_put_(line, piece);
        if (strchr(piece, '\n')) break;
    }
    return line->length != 0;
}

/* Steps that were sent ahead of a borrowed call's answer come first. */
static inline int sameframe_read_request_(sameframe_port *port) {
    sameframe_buffer_ *waiting = &port->waiting;
    if (!waiting->length) return sameframe_read_line_(&port->request);
    size_t length = strcspn(waiting->text, "\n");
    length += length < waiting->length;
    port->request.length = 0;
    sameframe_put_bytes_(&port->request, waiting->text, length);
    waiting->length -= length;
    memmove(waiting->text, waiting->text + length, waiting->length + 1);
    return 1;
}

/* During a step or a call: has the original run one of its functions, on a JSON list of arguments. The result
 * is valid until the next borrowing. If that fails, it gives NULL and refuses the request under way. */
static inline sameframe_json sameframe_borrow_json(sameframe_port *port, const char *function, const char *arguments) {
    sameframe_buffer_ *line = &port->lent;
    line->length = 0;
    sameframe_put_(line, "{\"borrow\":{\"fn\":");
    sameframe_put_string_(line, function);
    sameframe_put_(sameframe_put_key_(line, "args", 0), arguments);
    sameframe_put_(line, "}}\n");
    sameframe_send_(port, line->text, line->length);
    while (sameframe_read_line_(line)) {
        sameframe_json error = sameframe_member(line->text, "error");
        if (!sameframe_equals(sameframe_member(line->text, "op"), "borrowed")) {
            sameframe_put_(&port->waiting, line->text);
            continue;
        }
        if (!error) return sameframe_member(line->text, "result");
        port->error.length = 0;
        sameframe_put_bytes_(&port->error, error, (size_t)(sameframe_end_of_(error) - error));
        break;
    }
    return NULL;
}

/* The same for a function of whole numbers. It gives 0 if that fails. */
static inline long long sameframe_borrow(sameframe_port *port, const char *function, const long long *arguments, size_t count) {
    port->scratch.length = 0;
    sameframe_put_list_(&port->scratch, arguments, count);
    return sameframe_integer(sameframe_borrow_json(port, function, port->scratch.text));
}

static inline void sameframe_free_(sameframe_port *port) {
    sameframe_buffer_ *buffers[] = {&port->request, &port->hello, &port->fields,  &port->bulk,  &port->raw,   &port->events,
                                    &port->result,  &port->error, &port->scratch, &port->known, &port->state, &port->slots,
                                    &port->lent,    &port->waiting, &port->registers, &port->regions, &port->regions_before};
    for (size_t index = 0; index < sameframe_field_count_(port); index++) {
        sameframe_stop_tracking_(&sameframe_field_at_(port, index)->tracker);
        free(sameframe_field_at_(port, index)->name.text);
        free(sameframe_field_at_(port, index)->shadow.text);
    }
    for (size_t index = 0; index < port->slots.length / sizeof(sameframe_slot_); index++) {
        free(SAMEFRAME_ITEMS_(port->slots, sameframe_slot_)[index].bytes.text);
    }
    for (size_t index = 0; index < SAMEFRAME_COUNT_(buffers); index++) {
        free(buffers[index]->text);
        memset(buffers[index], 0, sizeof **buffers);
    }
}

/* Answers the request under way, if any, and waits for a step or a call. Returns 0 at the end, having
 * freed the port's memory. */
static inline int sameframe_next(sameframe_port *port) {
    if (!port->output) sameframe_take_output_(port);
    if (port->request.length) sameframe_answer_(port, sameframe_is_step(port) ? 's' : 'c');
    while (sameframe_read_request_(port)) {
        if (*sameframe_past_blanks_(port->request.text) && !sameframe_handle_(port)) return 1;
    }
    sameframe_free_(port);
    return 0;
}

#endif
