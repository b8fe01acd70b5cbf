// Counts the words of a made-up text in a hash table. It is far slower than it should be, and a
// profile shows why.
#include <stdio.h>
#include <string.h>

#define TEXT_LENGTH 3500000
#define VOCABULARY 8000
#define BUCKETS 4096

struct word {
    char letters[8];
};

struct entry {
    struct entry *next;
    struct word word;
    unsigned count;
};

static struct entry entries[VOCABULARY];
static struct entry *buckets[BUCKETS];
static unsigned entry_count;

static unsigned next_random(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 8;
}

static struct word read_word(unsigned *seed)
{
    struct word word = {0};
    unsigned spelling = next_random(seed) % VOCABULARY * 2654435761u;
    for (size_t i = 0; spelling; i++, spelling /= 26)
        word.letters[i] = (char)('a' + spelling % 26);
    return word;
}

// The fault is here: a sum of letters reaches few of the buckets. Try `hash * 31 + *letter`.
static unsigned hash_word(const struct word *word)
{
    unsigned hash = 0;
    for (const char *letter = word->letters; *letter; letter++)
        hash = hash + *letter;
    return hash;
}

static struct entry *find_entry(struct entry *entry, const struct word *word)
{
    while (entry && memcmp(&entry->word, word, sizeof(*word)) != 0)
        entry = entry->next;
    return entry;
}

static void count_word(const struct word *word)
{
    struct entry **bucket = &buckets[hash_word(word) % BUCKETS];
    struct entry *entry = find_entry(*bucket, word);
    if (!entry) {
        entry = &entries[entry_count++];
        *entry = (struct entry){.next = *bucket, .word = *word};
        *bucket = entry;
    }
    entry->count++;
}

int main(void)
{
    unsigned seed = 1;
    for (unsigned i = 0; i < TEXT_LENGTH; i++) {
        struct word word = read_word(&seed);
        count_word(&word);
    }
    printf("%u words, %u of them different\n", TEXT_LENGTH, entry_count);
    return 0;
}
