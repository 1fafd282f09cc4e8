/* Static Fields, a small PlayStation 2 program written for sameframe, in two volumes.
 * It has no picture: main runs the field for a while and prints what happened. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

/* system.c */
extern u64 randState;
extern u32 soundsPlayed;
int rand(void);
void playSound(int id);
void print(const char *text);
void printHex(u32 value);

/* noise.c */
typedef struct {
    int frames[3]; /* bands, ghosting, inversion */
    int fade;
    struct { int top, height; } bands[8];
} Noise;
extern Noise noise;
extern int ghostAlpha;
void initNoiz(void);
void SetNoiz(int bands, int ghost, int inversion);
void drawNoiz(void);

/* display.c */
enum { NO_MENU = -1, NO_TOWN = -1 };
extern u32 count;
extern int interNoiz, town, menu, inEvent, ridingGrunty, drainFlash;
void Disp(void);

/* camera.c */
typedef struct { float eye[3], target[3]; } View;
void cameraShake(int power, int cycle, int time, int direction);
void runCamera(int number, const View *stored, View *shown);

/* lessons.c and messages.c */
typedef struct {
    int speaker;
    const char *text;
    int voice;
} Message;
extern const Message *const *evMsgTbl[2];
int hasLessons(void);
int openLesson(int menu);

/* items.c */
enum { ADDED, HAVE_99, BAG_FULL };
int openBox(int base, int floor, int trapped);
int giveItem(int category, int id);

/* main.c */
extern int volume;
