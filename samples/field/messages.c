/* The events' messages, in groups of 50 events. Volume 2's story starts at event 50. */
#include "game.h"

#if VOLUME == 1
const Message walkingLesson[5] = {
    { 1, "Push the stick to walk.", 200 },
    { 1, "Push it further\nto run.", 201 },
    { 1, "The shoulder buttons\nturn the camera.", 202 },
    { 1, "The gate takes\nthree words\nand gives a field.", 203 },
    { 1, "Save often.", 204 },
};
const Message fightingLesson[4] = {
    { 1, "That glow is\na monster's door.", 300 },
    { 1, "Strike when it is near.", 301 },
    { 1, "Skills cost points,\nand points\ncome back slowly.", 302 },
    { 1, "Tell the party\nwhat to do.", 303 },
};
const Message boxLesson[21] = {
    [16] = { 1, "Here is a box.\nStand before it,\npress the action button\nand see.", 416 },
    [20] = { 1, "This one was trapped.\nIt is safe now.", 420 },
};
const Message *const firstEvents[50] = { [2] = walkingLesson, fightingLesson, boxLesson };
const Message *const laterEvents[50];
#else
const Message welcomeBack[1] = { { 2, "The noise is worse\nthan when you left.", 5000 } };
const Message *const firstEvents[50];
const Message *const laterEvents[50] = { welcomeBack };
#endif

const Message *const *evMsgTbl[2] = { firstEvents, laterEvents };
