// The addresses that are made up lie just below a carry.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Words { uint words[]; };
layout(binding = 0) buffer Roots { Words common_words, own_words[64]; uint results[]; };

void main()
{
    uint i = gl_LocalInvocationIndex;
    results[i] = own_words[i].words[2u * i] + own_words[i].words[70] + common_words.words[3u * i] + common_words.words[gl_NumWorkGroups.x + 63u];
    results[i + 64u] = common_words.words[5000] + own_words[i].words[70000] + own_words[i].words[(i & 63u) * 2u];
    own_words[i].words[200u + i] = i;
}
