#include <stdio.h>

#include "hello.h"

int main(void)
{
    fputs((const char *)hello_greeting_txt, stdout);
    return 0;
}
