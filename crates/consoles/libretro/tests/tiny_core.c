/* A libretro core for a console that does not exist, for tests.
 *
 * Its 256 bytes of RAM hold little-endian words: the frame count at 0, a position at 2, and the two pads at
 * 4 and 6. The position starts at the game's first byte, and Right moves it by the option tiny_speed.
 * Its video RAM is the four bytes 1 to 4.
 * With tiny_fault it crashes or hangs on frame 3. It prints on every frame, as real cores may.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAME, POSITION, PADS };
enum { SET_PIXEL_FORMAT = 10, GET_VARIABLE = 15, SET_VARIABLES = 16 };
enum { JOYPAD = 1, RIGHT = 7, RGB565 = 2, SYSTEM_RAM = 2, VIDEO_RAM = 3 };

struct variable { const char *key, *value; };
struct game { const char *path; const uint8_t *data; size_t size; const char *meta; };
struct system { const char *name, *version, *extensions; bool need_fullpath, block_extract; };
struct av { unsigned sizes[4]; float aspect_ratio; double frames_per_second, sample_rate; };

static bool (*environment)(unsigned, void *);
static void (*video)(const void *, unsigned, unsigned, size_t);
static int16_t (*input)(unsigned, unsigned, unsigned, unsigned);
static uint16_t ram[128];
static uint8_t vram[] = {1, 2, 3, 4};

static const char *option(const char *key) {
    struct variable variable = {key, NULL};
    return environment(GET_VARIABLE, &variable) ? variable.value : "";
}

void retro_set_environment(bool (*callback)(unsigned, void *)) {
    static struct variable options[] = {
        {"tiny_speed", "Speed; 2|3"}, {"tiny_fault", "Fault; none|crash|hang"}, {NULL, NULL}};
    environment = callback;
    environment(SET_VARIABLES, options);
}

bool retro_load_game(const struct game *game) {
    unsigned format = RGB565;
    if (game->size == 0) return false;
    ram[POSITION] = game->data[0];
    return environment(SET_PIXEL_FORMAT, &format);
}

void retro_run(void) {
    /* Red and green above blue and white, with a third column that is not shown. */
    static const uint16_t pixels[2][3] = {{0xF800, 0x07E0, 0x1234}, {0x001F, 0xFFFF, 0x1234}};
    printf("frame %d\n", ++ram[FRAME]);
    fflush(stdout);
    if (ram[FRAME] == 3 && strcmp(option("tiny_fault"), "crash") == 0) abort();
    for (volatile bool hang = ram[FRAME] == 3 && strcmp(option("tiny_fault"), "hang") == 0; hang;) {}
    for (unsigned port = 0; port < 2; port++) {
        ram[PADS + port] = 0;
        for (unsigned button = 0; button < 16; button++) ram[PADS + port] |= input(port, JOYPAD, 0, button) << button;
    }
    if (ram[PADS] >> RIGHT & 1) ram[POSITION] += atoi(option("tiny_speed"));
    video(pixels, 2, 2, sizeof pixels[0]);
}

unsigned retro_api_version(void) { return 1; }
void retro_get_system_info(struct system *system) { *system = (struct system){"Tiny", "1", "tiny", false, false}; }
void retro_get_system_av_info(struct av *av) { *av = (struct av){{2, 2, 2, 2}, 1, 60, 44100}; }
void *retro_get_memory_data(unsigned id) { return id == SYSTEM_RAM ? (void *)ram : id == VIDEO_RAM ? vram : NULL; }
size_t retro_get_memory_size(unsigned id) { return id == SYSTEM_RAM ? sizeof ram : id == VIDEO_RAM ? sizeof vram : 0; }
size_t retro_serialize_size(void) { return sizeof ram; }
bool retro_serialize(void *state, size_t size) { return size == sizeof ram && memcpy(state, ram, size); }
bool retro_unserialize(const void *state, size_t size) { return size == sizeof ram && memcpy(ram, state, size); }
void retro_set_video_refresh(void (*callback)(const void *, unsigned, unsigned, size_t)) { video = callback; }
void retro_set_input_state(int16_t (*callback)(unsigned, unsigned, unsigned, unsigned)) { input = callback; }
void retro_set_input_poll(void *callback) { (void)callback; }
void retro_set_audio_sample(void *callback) { (void)callback; }
void retro_set_audio_sample_batch(void *callback) { (void)callback; }
void retro_set_controller_port_device(unsigned port, unsigned device) { (void)port, (void)device; }
void retro_init(void) {}
void retro_deinit(void) {}
void retro_unload_game(void) {}
