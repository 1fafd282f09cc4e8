/* The tutorial menus. Both volumes have this code, though only the first has its lines. */
#include "game.h"

int hasLessons(void)
{
    return evMsgTbl[0][2] != 0;
}

/* Opens menu 75 to 85, and gives the number of rows in its first line. */
int openLesson(int number)
{
    int event = number < 80 ? 2 : number < 84 ? 3 : 4;
    int line = number < 80 ? number - 75 : number < 84 ? number - 80 : number == 84 ? 16 : 20;
    int rows = 1;
    for (const char *text = evMsgTbl[0][event][line].text; *text; text++)
        rows += *text == '\n';
    return rows;
}
