/* The sample's editor, without a window. All that it prints comes from inside the executable. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "asset.h"       /* [[ids]] */
#include "data/items.h"  /* [[data]] */
#include "data/tuning.h" /* [[data]] */
#include "editor.h"      /* [[embed]], with what [[shaders]] compiled */
#include "print_json.h"  /* [[reflect]] */

int main(void)
{
    const data_items_row *weapon = &data_items[DATA_ITEMS_AXE];
    Player player = {"Ada", 100, {1.5f, 2.0f}, STANCE_RUNNING, {1, 0, 2}, false, NULL};
    uint32_t cursor[4]; /* width, height, channels, flags; the pixels follow */

    printf("%s, with gravity %g\n", data_tuning.title, data_tuning.physics.gravity);

    printf("%s does %d damage to ", weapon->name, (int)weapon->damage);
    player.health -= weapon->damage;
    print_json(types_reflect_Player(), &player);

    memcpy(cursor, editor_find(ASSET_EDITOR_CURSOR_PNG)->data, sizeof cursor);
    printf("\nThe cursor is %ux%u\n", (unsigned)cursor[0], (unsigned)cursor[1]);
    fputs((const char *)editor_find(ASSET_EDITOR_SETTINGS_INI)->data, stdout);

    for (size_t i = 0; i < editor_asset_count; i++)
        printf("%6lu bytes: %s\n", (unsigned long)editor_assets[i].size, editor_assets[i].key);
    return 0;
}
