/* JSON's strings (RFC 8259, section 7). */
#include "base/json.h"

/* The length of the character beyond ASCII that starts here, or 0 if it is malformed (RFC 3629, section 4). */
static size_t character_length(const unsigned char *bytes, size_t left)
{
    unsigned char lead = bytes[0];
    size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || length > left)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    bool is_overlong = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xf0 && bytes[1] < 0x90);
    bool is_no_character = (lead == 0xed && bytes[1] > 0x9f) || (lead == 0xf4 && bytes[1] > 0x8f);
    return is_overlong || is_no_character ? 0 : length;
}

void json_append_string(Text *text, Arena *arena, const char *bytes, size_t length)
{
    text_append(text, arena, "\"", 1);
    for (size_t at = 0; at < length;) {
        unsigned char byte = bytes[at];
        size_t size = byte < 0x80 ? 1 : character_length((const unsigned char *)bytes + at, length - at);
        if (byte == '"' || byte == '\\' || byte == '\n')
            text_format(text, arena, "\\%c", byte == '\n' ? 'n' : byte);
        else if (byte < ' ' || !size)
            text_format(text, arena, "\\u%04x", size ? byte : 0xfffd);
        else
            text_append(text, arena, bytes + at, size);
        at += MAX(size, 1);
    }
    text_append(text, arena, "\"", 1);
}
