// The ways in which C programs reach their data, on watched memory.
#include "watch.h"

#include <stdint.h>
#include <string.h>

volatile long sink;
volatile int some = 13;

// Chains of pointers, and results of calls.

TYPE(country, {
    char code[4];
    long people;
});
TYPE(city, {
    int zip;
    struct country *country;
    double area;
});
TYPE(person, {
    struct person *next;
    struct city *home, *work;
    short age;
    unsigned char flags;
});

KERNEL struct city *new_city(int zip)
{
    struct city *city = NEW(city, 1);
    city->zip = zip;
    city->area = zip * 1.5;
    city->country = NEW(country, 1);
    city->country->people = zip;
    city->country->code[zip & 3] = 'x';
    return city;
}

KERNEL struct person *new_people(int count)
{
    struct person *head = NULL;
    for (int i = 0; i < count; i++) {
        struct person *person = NEW(person, 1);
        *person =
            (struct person){head, new_city(i), new_city(i + 1), (short)(i * 7), (unsigned char)i};
        head = person;
    }
    return head;
}

KERNEL long census(const struct person *person)
{
    long total = 0;
    for (; person; person = person->next) {
        total += (person->flags & 1 ? person->home : person->work)->country->people;
        if (person->age > 30)
            total += new_city(person->age)->country->code[1] + person->work->zip;
    }
    return total;
}

// Trees, and pointers to pointers.

TYPE(tree, {
    long key;
    struct tree *child[2];
    int height;
});
WATCHED struct tree *root;

KERNEL void tree_insert(long key)
{
    struct tree **link = &root;
    while (*link)
        link = &(*link)->child[key > (*link)->key];
    *link = NEW(tree, 1);
    (*link)->key = key;
}

KERNEL int tree_height(struct tree *tree)
{
    if (!tree)
        return 0;
    int left = tree_height(tree->child[0]);
    int right = tree_height(tree->child[1]);
    return tree->height = 1 + (left > right ? left : right);
}

// Arrays of structs, arrays in structs, and flexible arrays.

struct point {
    float x, y, z;
};
TYPE(particle, {
    struct point at, speed;
    double mass;
    int hits[2];
});
TYPE(grid, {
    int width;
    long cells[6][5];
    struct point corners[4];
    short marks[16];
});
TYPE(message, {
    int length;
    uint16_t kind;
    uint32_t words[];
});

KERNEL void advance(struct particle *particles, int count, float step)
{
    for (int i = 0; i < count; i++) {
        particles[i].at.x += particles[i].speed.x * step;
        particles[i].at.z += particles[i].speed.z * step;
        particles[i].hits[i & 1]++;
    }
}

KERNEL double weigh(const struct particle *first, const struct particle *end)
{
    double mass = 0;
    while (end != first)
        mass += (--end)->mass;
    return mass;
}

KERNEL void smooth(struct particle *particles, int count)
{
    for (int i = 1; i + 1 < count; i++)
        particles[i].mass = particles[i - 1].at.y + particles[i + 1].speed.y;
}

KERNEL long fill_grid(struct grid *grid, int count)
{
    grid->width = count % 4 + 4;
    for (int row = 0; row < count % 7; row++)
        for (int column = 0; column < grid->width; column++)
            grid->cells[row][column] = row ^ column;
    for (int i = 1; i <= count; i++) {
        grid->corners[i & 3].y += 1;
        grid->marks[i - 1] = (short)i;
    }
    return grid->cells[count & 3][2];
}

KERNEL uint32_t checksum(struct message *message)
{
    uint32_t sum = message->kind;
    for (int i = 0; i < message->length; i++)
        sum = sum * 31 + message->words[i]++;
    return sum + message->words[2];
}

// A hash table, with globals of every kind.

TYPE(entry, {
    uint32_t hash;
    struct entry *next;
    char name[12];
    long value;
});
struct statistics {
    long lookups, misses;
    int by_length[8];
    struct {
        int deepest, last;
    };
};
WATCHED struct entry *buckets[8];
WATCHED struct statistics statistics;
WATCHED struct point waypoints[20];
WATCHED unsigned char classes[64];
WATCHED long generation;

static inline uint32_t hash_of(const char *name)
{
    uint32_t hash = 0;
    while (*name)
        hash = hash * 33 + classes[*name & 63] + (uint32_t)*name, name++;
    return hash;
}

KERNEL struct entry *intern(const char *name)
{
    static WATCHED int calls;
    uint32_t hash = hash_of(name);
    int depth = 0;
    statistics.lookups++;
    statistics.last = ++calls;
    statistics.by_length[strlen(name) & 7]++;
    for (struct entry *entry = buckets[hash % 8]; entry; entry = entry->next, depth++)
        if (entry->hash == hash && entry->name[0] == name[0])
            return entry;
    if (depth > statistics.deepest)
        statistics.deepest = depth;
    statistics.misses++;
    struct entry *entry = NEW(entry, 1);
    entry->hash = hash;
    for (int i = 0; name[i]; i++)
        entry->name[i] = name[i];
    entry->next = buckets[hash % 8];
    entry->value = generation++;
    return buckets[hash % 8] = entry;
}

KERNEL float travel(int count)
{
    float length = 0;
    for (int i = 1; i <= count; i++) {
        length += waypoints[i].x - waypoints[i - 1].z;
        waypoints[i * 7 % 20].y = length;
    }
    return length;
}

// Intrusive lists, unions, bit-fields, void pointers and casts to a larger struct.

struct link {
    struct link *next, *previous;
};
TYPE(task, {
    int id;
    unsigned running : 1, priority : 5;
    long runtime;
    struct link queue;
    union {
        long code;
        struct city *city;
    } result;
});
WATCHED struct link run_queue;

static inline void link_after(struct link *link, struct link *head)
{
    link->next = head->next;
    link->previous = head;
    head->next->previous = link;
    head->next = link;
}

KERNEL void spawn(int id)
{
    struct task *task = NEW(task, 1);
    task->id = id;
    task->priority = id & 31;
    if (id & 1)
        task->result.city = new_city(id);
    link_after(&task->queue, &run_queue);
}

KERNEL long schedule(void)
{
    long total = 0;
    for (struct link *link = run_queue.next; link != &run_queue; link = link->next) {
        struct task *task = OWNER(link, task, queue);
        task->running = task->priority > 3;
        task->runtime += task->id;
        total += task->id & 1 ? task->result.city->zip : task->result.code;
    }
    return total;
}

struct object {
    long references;
    int tag;
};
TYPE(number, {
    struct object base;
    double real;
});
TYPE(pair, {
    struct object base;
    struct object *first, *second;
});
TYPE(box, {
    struct object base;
    void *payload;
});

KERNEL double measure(struct object *object)
{
    object->references++;
    if (object->tag == 0)
        return ((struct number *)object)->real;
    if (object->tag == 1) {
        struct pair *pair = (struct pair *)object;
        return measure(pair->first) + measure(pair->second);
    }
    struct city *city = ((struct box *)object)->payload;
    return city->area + (double)city->country->people;
}

KERNEL struct object *new_object(int depth)
{
    if (depth > 1) {
        struct pair *pair = NEW(pair, 1);
        pair->base.tag = 1;
        pair->first = new_object(depth - 1);
        pair->second = new_object(depth - 2);
        return &pair->base;
    }
    if (depth == 1) {
        struct box *box = NEW(box, 1);
        box->base.tag = 2;
        box->payload = new_city(depth);
        return &box->base;
    }
    struct number *number = NEW(number, 1);
    number->real = depth;
    return &number->base;
}

// Interpreters: a jump table and a computed goto, with more pointers than registers.

TYPE(opcode, {
    uint8_t kind, operand;
    int16_t constant;
});
TYPE(cell, {
    long value;
    long writes;
});
TYPE(machine, {
    struct opcode *code;
    struct cell *stack;
    struct grid *grid;
    struct person *user;
    struct particle *particles;
    struct message *message;
    long steps;
});

KERNEL long interpret(struct machine *machine)
{
    struct cell *top = machine->stack;
    struct grid *grid = machine->grid;
    struct person *user = machine->user;
    struct particle *particles = machine->particles;
    struct message *message = machine->message;
    for (const struct opcode *op = machine->code;; op++, machine->steps++) {
        switch (op->kind) {
        case 0:
            (++top)->value = op->constant;
            break;
        case 1:
            top[-1].value += top->value;
            top--;
            break;
        case 2:
            top->value = grid->cells[op->operand & 3][1] + census(user);
            break;
        case 3:
            user->home->zip += tree_height(root); // Falls through.
        case 4:
            top->writes += user->work->country->people;
            break;
        case 5:
            particles[op->operand].mass += checksum(message);
            break;
        case 6:
            message->words[op->operand & 3] = (uint32_t)intern("six")->value;
            break;
        default:
            return top->value;
        }
    }
}

KERNEL long thread_code(struct machine *machine)
{
    static const void *const handlers[] = {&&push,  &&add,   &&look, &&visit,
                                           &&visit, &&weigh, &&look, &&stop};
    struct cell *top = machine->stack;
    const struct opcode *op = machine->code;
#define NEXT goto *handlers[(++op)->kind]
    goto *handlers[op->kind];
push:
    (++top)->value = op->constant;
    NEXT;
add:
    top[-1].value += top->value;
    top--;
    NEXT;
look:
    top->value += machine->grid->marks[op->operand];
    NEXT;
visit:
    top->writes = machine->user->next->home->zip + schedule();
    NEXT;
weigh:
    machine->particles[op->operand].speed.y = (float)top->value;
    NEXT;
stop:
    return top->value;
}

// A thread-local variable.

TYPE(tally, {
    long events;
    long by_kind[511];
});
__thread struct tally tally __attribute__((aligned(4096)));

KERNEL void count_event(int kind)
{
    tally.events++;
    tally.by_kind[kind]++;
}

int main(void)
{
    watch_start();
    watch_pages(&witness_tally, sizeof(tally), &tally, sizeof(tally));
    int count = some;
    run_queue.next = run_queue.previous = &run_queue;
    for (int i = 0; i < count; i++) {
        tree_insert(i * 5 % 11);
        spawn(i);
        count_event(i);
        intern((const char[]){(char)('a' + i % 10), 'b', 0})->value += i;
    }

    struct machine *machine = NEW(machine, 1);
    machine->code = NEW(opcode, 9);
    machine->stack = NEW(cell, 8);
    machine->grid = NEW(grid, 1);
    machine->user = new_people(count);
    machine->particles = NEW(particle, count);
    machine->message = NEW_ROW(message, 256, 1);
    machine->message->length = count;
    for (int i = 1; i < 9; i++)
        machine->code[i] = (struct opcode){(uint8_t)(i - 1), (uint8_t)i, (int16_t)count};

    advance(machine->particles, count, 0.5f);
    smooth(machine->particles, count);
    sink = fill_grid(machine->grid, count) + interpret(machine) + thread_code(machine);
    sink = (long)(weigh(machine->particles, machine->particles + count) + travel(count) +
                  measure(new_object(count / 3)));
    return 0;
}
