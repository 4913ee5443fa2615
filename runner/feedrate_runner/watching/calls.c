// Preloaded into a job, this counts its calls on the dataset's files in a ledger that the job's
// processes share. ledger.py has the same structures, and reads them.
//
// It takes no lock, allocates nothing, and makes its own calls through syscall(), which nothing
// intercepts. It needs so little of a C library that one build serves any image.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef uint64_t u64;
#define ADD(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)
#define SWAP(word, old, new) __sync_bool_compare_and_swap(&(word), old, new)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { ROOTS = 3, PATH_BYTES = 4096, SLOTS = 16384, SLOTS_PER_LEVEL = 256, PARTS = 2048 };
enum { DESCRIPTORS = 65536, MAPPINGS = 8192 };
enum { EVICTIONS = 256, LONGEST_EVICTION_MS = 30000 };
enum { GAP_BYTES = 4096 };  // a read that skips no more than this is still in order
enum { CHUNK_PAGES = 256, CHUNKS_LOOKED_AT = 1024, FREE_LOOKS = 8, LONGEST_FIRST_LOOK_MS = 1000 };
enum { LOOK_SHARE = 100, LOOK_SHARE_IF_DROPPED = 5 };  // each open is then worth a look
enum { SETTLED_SECONDS = 10 };  // between looks at a file that is cached whole
enum { KEPT_VIEWS = 256, READ_AHEAD_NS = 250000000 };
enum { BEYOND_BYTES = 4 << 20 };  // past a file's end, where no page of it can be
enum { SEEN_WORDS = 1 << 18, NAME_BYTES = 256 << 20 };

// One file of a fair sample of them.
struct slot {
    u64 key, size, read_begun, read_bytes, jumps, closes, touched;
    u64 looks, next_look, blind, first_resident, resident, fetched;  // of the page cache
    u64 parts_read[PARTS / 64];
};

static struct ledger {
    char roots[ROOTS][PATH_BYTES];
    u64 batch_device;  // the minor number of a tmpfs that holds none of the dataset
    u64 evicts, epoch, pages_were_dropped;
    u64 opens, opening_ns, reads, read_bytes, reading_ns, cpu_ns, runs, jumps, skips, skipped_bytes, rewinds;
    u64 swept_bytes;  // in runs that cover most of their file
    u64 fetched, workers, slots_used, names_used;
    struct { u64 reads, bytes; } sizes[64];  // by powers of two
    u64 evicting[EVICTIONS];                 // the keys of files whose eviction is under way
    struct slot slots[SLOTS];
    u64 seen[SEEN_WORDS];    // a Bloom filter of the files that this epoch has opened
    char names[NAME_BYTES];  // "SIZE PATH" of each of those, in order
} *ledger;

struct file { u64 key, size; };

static struct descriptor {
    enum { UNKNOWN, OTHER, OURS } kind;
    struct file file;
    u64 serial;
    u64 epoch, next;  // of its last use, and where a read in order would begin
    u64 run_bytes;
    bool has_read;
    struct slot *slot;
} descriptors[DESCRIPTORS];

static struct mapping {
    u64 start, length, view, serial, process, epoch, touched;  // view is the whole file, mapped again
    struct file file;
} mappings[MAPPINGS];

static u64 descriptors_used, mappings_used, page_bytes;
int feedrate_calls_under_way, feedrate_rank;  // the sampler reads one, and sets the other

static u64 nanoseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static u64 now(void) { return nanoseconds(CLOCK_MONOTONIC); }

// A thread may let go of a descriptor or a mapping while the sampler looks at it, and the next file
// then takes its place. So each has a serial number while it lasts, and a look counts if that held.
struct lease { const u64 *serial; u64 was; };
#define OWN ((struct lease){NULL, 0})

static void begin_lease(u64 *serial) {
    static u64 last;
    __atomic_store_n(serial, ADD(last, 1) + 1, __ATOMIC_RELEASE);
}

static void end_lease(u64 *serial) { __atomic_store_n(serial, 0, __ATOMIC_SEQ_CST); }

static struct lease lease_of(const u64 *serial) { return (struct lease){serial, __atomic_load_n(serial, __ATOMIC_ACQUIRE)}; }

static bool has_held(struct lease lease) {
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return !lease.serial || (lease.was && lease.was == lease_of(lease.serial).was);
}

// --- Which files are the dataset's ---

static bool in_dataset(const char *path) {
    for (int n = 0; n < ROOTS && *ledger->roots[n]; n++)
        if (!strncmp(path, ledger->roots[n], strlen(ledger->roots[n]))) return true;
    return false;
}

static u64 key_of(const char *path) {
    u64 hash = 0;
    while (*path) hash = (hash ^ hash >> 29 ^ (uint8_t)*path++) * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 | 1;
}

// False if this epoch has opened the file before.
static bool enter_name(const char *path, u64 size) {
    u64 key = key_of(path), bits = 0;
    for (int shift = 20; shift < 44; shift += 6) bits |= 1ull << (key >> shift) % 64;
    if ((__atomic_fetch_or(&ledger->seen[(key >> 44) % SEEN_WORDS], bits, __ATOMIC_RELAXED) & bits) == bits) return false;
    char entry[PATH_BYTES + 32];
    u64 length = MIN(sizeof entry, snprintf(entry, sizeof entry, "%lu %s", size, path) + 1ul);
    u64 at = ADD(ledger->names_used, length);
    if (at + length <= NAME_BYTES) memcpy(&ledger->names[at], entry, length);
    return true;
}

// A large file takes a while, and a worker that opens it meanwhile must not find it cached.
static void evict(int fd, u64 key, bool first) {
    u64 *under_way = &ledger->evicting[(key >> 1) % EVICTIONS];
    if (first) {
        __atomic_store_n(under_way, key, __ATOMIC_SEQ_CST);
        syscall(SYS_fadvise64, fd, 0L, 0L, POSIX_FADV_DONTNEED);
        SWAP(*under_way, key, 0);
    }
    for (int ms = 0; __atomic_load_n(under_way, __ATOMIC_SEQ_CST) == key; ms++)
        if (ms < LONGEST_EVICTION_MS) usleep(1000);
        else SWAP(*under_way, key, 0);  // its process was killed
}

// A path that was opened counts even if it is a link to somewhere else.
static void identify(int fd, const char *path) {
    struct descriptor *descriptor = &descriptors[fd];
    char link[32], real[PATH_BYTES];
    *descriptor = (struct descriptor){.kind = OTHER};
    struct statx status;  // fstat might ask the storage
    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &status)) return;
    if (!S_ISREG(status.stx_mode) || !status.stx_size) return;
    if (!path && !status.stx_dev_major && status.stx_dev_minor == ledger->batch_device) return;
    if (!path || !in_dataset(path)) {
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        long length = syscall(SYS_readlinkat, AT_FDCWD, link, real, sizeof real - 1);
        real[length < 0 ? 0 : length] = 0;
        if (!in_dataset(path = real)) return;
    }
    *descriptor = (struct descriptor){.kind = OURS, .file = {key_of(path), status.stx_size}};
    begin_lease(&descriptor->serial);
    if ((u64)fd >= descriptors_used) descriptors_used = fd + 1;
    bool first = enter_name(path, status.stx_size);
    if (ledger->evicts) evict(fd, descriptor->file.key, first);
}

static bool followed(int fd) { return ledger && fd >= 0 && fd < DESCRIPTORS; }

static struct descriptor *ours(int fd) {
    if (!followed(fd)) return NULL;
    if (descriptors[fd].kind == UNKNOWN) {  // duplicated, or inherited
        int error = errno;
        identify(fd, NULL);
        errno = error;
    }
    return descriptors[fd].kind == OURS ? &descriptors[fd] : NULL;
}

// A file's chance of a slot is its size, of at least 4 KiB, over a threshold that doubles as the slots fill.
static struct slot *slot_of(struct file file) {
    u64 level = ledger->slots_used / SLOTS_PER_LEVEL;
    if (level >= 40 || file.key >> 40 << level >> 12 >= MAX(file.size, 4096)) return NULL;
    for (u64 n = file.key >> 1;; n++) {
        struct slot *slot = &ledger->slots[n % SLOTS];
        if (SWAP(slot->key, 0, file.key)) {
            slot->size = file.size;
            ADD(ledger->slots_used, 1);
        }
        if (slot->key == file.key) return slot;
    }
}

static void count_worker(void) {
    static u64 counted;
    u64 process = getpid(), stamp = ledger->epoch << 32 | process, before = counted;
    if (before != stamp && SWAP(counted, before, stamp) && process != (u64)feedrate_rank) ADD(ledger->workers, 1);
}

// --- What came from the storage: how a file's pages in the page cache grew ---

// Its bytes that are cached or, given this process's pagemap, mapped. A large region is sampled.
static long bytes_present(u64 start, u64 length, int pagemap) {
    u64 pages = (length + page_bytes - 1) / page_bytes, seen = 0, present = 0, entries[CHUNK_PAGES];
    u64 stride = 1 + (pages - 1) / (CHUNK_PAGES * CHUNKS_LOOKED_AT);
    for (u64 page = stride / 2 * CHUNK_PAGES; page < pages; page += stride * CHUNK_PAGES) {
        u64 count = MIN(CHUNK_PAGES, pages - page), at = start + page * page_bytes;
        if (pagemap < 0 ? syscall(SYS_mincore, at, count * page_bytes, entries)
                        : syscall(SYS_pread64, pagemap, entries, 8 * count, at / page_bytes * 8) < 0) return -1;
        for (u64 n = 0; n < count; n++) present += pagemap < 0 ? ((uint8_t *)entries)[n] & 1 : entries[n] >> 63;
        seen += count;
    }
    return seen ? (long)MIN(length, present * pages / seen * page_bytes) : -1;
}

static u64 map_view(int fd, struct file file) {
    long view = syscall(SYS_mmap, NULL, file.size + BEYOND_BYTES, PROT_READ, MAP_SHARED, fd, 0L);
    return view == -1 ? 0 : view;
}

static void unmap_view(u64 view, struct file file) {
    if (view) syscall(SYS_munmap, view, file.size + BEYOND_BYTES);
}

// Through a view, or else a descriptor. Looking takes a small share of the time, unless `at_once`.
static void look(struct slot *slot, struct file file, u64 view, int fd, struct lease lease, bool at_once) {
    if (!slot || slot->blind) return;
    u64 began = now(), due = slot->next_look;
    if (due == UINT64_MAX || (began < due && !at_once) || !SWAP(slot->next_look, due, UINT64_MAX)) return;
    u64 own = view ? 0 : map_view(fd, file), beyond = (file.size + BEYOND_BYTES - 1) / page_bytes * page_bytes;
    // A file that cannot be mapped is not cached. Of other people's, mincore claims every page.
    long resident = view + own ? bytes_present(view + own, file.size, -1) : 0;
    bool claims_all = view + own && bytes_present(view + own + beyond, 1, -1) > 0;
    unmap_view(own, file);
    if (!has_held(lease)) resident = -1;
    else if (claims_all) slot->blind = true;
    if (resident >= 0 && !slot->blind) {
        if (!slot->looks++) slot->first_resident = slot->resident = resident;
        if ((u64)resident > slot->resident) {
            slot->fetched += resident - slot->resident;
            ADD(ledger->fetched, resident - slot->resident);
        }
        if (2 * (u64)resident < slot->resident) ledger->pages_were_dropped = true;
        slot->resident = resident;
    }
    u64 share = ledger->pages_were_dropped ? LOOK_SHARE_IF_DROPPED : LOOK_SHARE;
    bool settled = slot->resident == file.size && !ledger->pages_were_dropped;
    bool is_free = slot->looks <= FREE_LOOKS && !(settled && slot->first_resident == file.size);
    slot->next_look = is_free ? 0 : began + share * (now() - began) + settled * SETTLED_SECONDS * 1000000000ull;
}

// Read-ahead may be under way as a file is let go of. So its view is kept until its thread has
// done with another file, or for a while.
static struct kept { u64 busy, view, epoch, since; struct file file; } kept[KEPT_VIEWS];

static void replace_kept(struct kept *last, u64 view, struct file file) {
    if (!SWAP(last->busy, false, true)) return unmap_view(view, file);
    if (last->view && last->epoch == ledger->epoch) look(slot_of(last->file), last->file, last->view, -1, OWN, false);
    unmap_view(last->view, last->file);
    last->view = view, last->epoch = ledger->epoch, last->since = now(), last->file = file;
    __atomic_store_n(&last->busy, false, __ATOMIC_RELEASE);
}

static void look_again_later(u64 view, struct file file) {
    replace_kept(&kept[syscall(SYS_gettid) % KEPT_VIEWS], view, file);
}

static void look_at_mapping(struct mapping *entry, bool at_once) {
    struct lease lease = lease_of(&entry->serial);
    struct mapping mapping = *entry;
    struct slot *slot = has_held(lease) ? slot_of(mapping.file) : NULL;
    if (!slot) return;
    if (!mapping.view) slot->blind = true;
    int pagemap = syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    long touched = pagemap < 0 ? -1 : bytes_present(mapping.start, mapping.length, pagemap);
    if (pagemap >= 0) syscall(SYS_close, pagemap);
    look(slot, mapping.file, mapping.view, -1, lease, at_once);
    u64 process = getpid();
    if (touched < 0 || !has_held(lease)) return;
    // A forked child begins with no page mapped.
    bool is_new = entry->process != process, counts = is_new || entry->epoch == ledger->epoch;
    u64 before = is_new ? 0 : entry->touched;
    entry->process = process, entry->epoch = ledger->epoch, entry->touched = touched;
    if (counts && (u64)touched > before) ADD(slot->touched, touched - before), count_worker();
}

// At the files that this process has open or mapped.
void feedrate_look(bool at_once) {
    if (!ledger) return;
    for (struct kept *each = kept; each < kept + KEPT_VIEWS; each++)
        if (each->view && (at_once || now() - each->since > READ_AHEAD_NS)) replace_kept(each, 0, (struct file){0});
    for (u64 fd = 0; fd < descriptors_used; fd++) {
        struct lease lease = lease_of(&descriptors[fd].serial);
        struct descriptor each = descriptors[fd];
        if (has_held(lease) && each.epoch == ledger->epoch) look(each.slot, each.file, 0, fd, lease, at_once);
    }
    for (u64 n = 0; n < mappings_used; n++) look_at_mapping(&mappings[n], at_once);
}

// --- Counting ---

// Another thread may be taking a file's first look, and would find cached what this one then read.
static void await_first_look(struct slot *slot) {
    for (int ms = 0; slot && !__atomic_load_n(&slot->looks, __ATOMIC_SEQ_CST) && slot->next_look == UINT64_MAX; ms++)
        if (ms < LONGEST_FIRST_LOOK_MS) usleep(1000);
        else SWAP(slot->next_look, UINT64_MAX, 0);  // its process was killed
}

static void first_use_in_epoch(struct descriptor *descriptor, int fd) {
    if (descriptor->epoch == ledger->epoch) return;
    descriptor->epoch = ledger->epoch, descriptor->slot = slot_of(descriptor->file);
    look(descriptor->slot, descriptor->file, 0, fd, OWN, false);  // some mounts drop a file's pages at each open
    await_first_look(descriptor->slot);
    count_worker();
}

static bool is_jump(u64 offset, u64 expected) { return offset < expected || offset > expected + GAP_BYTES; }

static void count_read(struct slot *slot, u64 size, u64 offset, u64 count, u64 expected, bool first) {
    bool jump = is_jump(offset, expected);
    int power = 63 - __builtin_clzll(count);
    ADD(ledger->reads, 1), ADD(ledger->read_bytes, count), ADD(ledger->jumps, jump), ADD(ledger->runs, jump || first);
    if (jump && !first && offset < expected) ADD(ledger->rewinds, 1);
    else if (jump && !first) ADD(ledger->skips, 1), ADD(ledger->skipped_bytes, offset - expected);
    ADD(ledger->sizes[power].reads, 1), ADD(ledger->sizes[power].bytes, count);
    if (!slot) return;
    ADD(slot->read_bytes, count), ADD(slot->jumps, jump);
    u64 part_bytes = size / PARTS + 1, last = MIN((offset + count - 1) / part_bytes, PARTS - 1);
    for (u64 part = offset / part_bytes; part <= last; part = (part | 63) + 1) {
        u64 bits = (~0ull << part % 64) & (~0ull >> (63 - MIN(last, part | 63) % 64));
        __atomic_fetch_or(&slot->parts_read[part / 64], bits, __ATOMIC_RELAXED);
    }
}

// Reading a thread's CPU clock lets the scheduler preempt it, so only calls near a large read do.
// Any other is taken to be all CPU, up to what a request and its copy can cost.
enum { LARGE_BYTES = 1 << 20, CALLS_NEAR = 8, REQUEST_NS = 50000, BYTES_PER_NS = 2 };
static int calls_to_clock;

struct call { u64 began, cpu; };

static struct call enter(void) {
    ADD(feedrate_calls_under_way, 1);
    bool clocked = calls_to_clock > 0 && calls_to_clock--;
    return (struct call){now(), clocked ? nanoseconds(CLOCK_THREAD_CPUTIME_ID) : 0};
}

static void leave(struct call call, u64 *ns, u64 bytes) {
    ADD(feedrate_calls_under_way, -1);
    if (!ns) return;
    u64 took = now() - call.began;
    u64 cpu = call.cpu ? nanoseconds(CLOCK_THREAD_CPUTIME_ID) - call.cpu : REQUEST_NS + bytes / BYTES_PER_NS;
    ADD(ledger->cpu_ns, MIN(cpu, took)), ADD(*ns, took);
    if (bytes >= LARGE_BYTES) calls_to_clock = CALLS_NEAR;
}

static void opened(int fd, const char *path, struct call call) {
    int error = errno;
    if (followed(fd)) identify(fd, path);
    struct descriptor *descriptor = ours(fd);
    leave(call, descriptor ? &ledger->opening_ns : NULL, 0);
    if (descriptor) ADD(ledger->opens, 1), first_use_in_epoch(descriptor, fd);
    errno = error;
}

// A negative offset is the descriptor's own.
static void has_read(struct descriptor *descriptor, int fd, long offset, long count, struct call call) {
    leave(call, &ledger->reading_ns, count > 0 ? count : 0);
    if (count <= 0) return;
    if (offset < 0) offset = syscall(SYS_lseek, fd, 0L, SEEK_CUR) - count;
    count_read(descriptor->slot, descriptor->file.size, offset, count, descriptor->next, !descriptor->has_read);
    u64 before = is_jump(offset, descriptor->next) ? 0 : descriptor->run_bytes, half = descriptor->file.size / 2;
    descriptor->run_bytes = before + count;
    if (before + count > half) ADD(ledger->swept_bytes, before > half ? count : before + count);
    descriptor->next = offset + count, descriptor->has_read = true;
}

// True if it was one of the dataset's.
static bool closing(int fd) {
    if (!followed(fd)) return false;
    struct descriptor was = descriptors[fd];
    int error = errno;
    struct slot *slot = was.kind == OURS && was.epoch == ledger->epoch ? was.slot : NULL;
    if (slot) ADD(slot->closes, 1), look(slot, was.file, 0, fd, OWN, false);
    if (slot && was.has_read && !slot->jumps && !slot->blind && slot->resident < was.file.size)
        look_again_later(map_view(fd, was.file), was.file);
    end_lease(&descriptors[fd].serial);
    descriptors[fd].kind = UNKNOWN, errno = error;
    return was.kind == OURS;
}

static void mapped(struct descriptor *descriptor, int fd, u64 start, u64 length) {
    first_use_in_epoch(descriptor, fd);
    for (u64 n = 0; n < MAPPINGS; n++) {
        if (!SWAP(mappings[n].start, 0, start)) continue;
        mappings[n] = (struct mapping){start, length, map_view(fd, descriptor->file), .file = descriptor->file};
        begin_lease(&mappings[n].serial);
        if (n >= mappings_used) mappings_used = n + 1;
        return;
    }
}

static void unmapping(u64 start) {
    for (struct mapping *each = mappings; each < mappings + mappings_used; each++) {
        if (each->start != start || !each->serial) continue;
        look_at_mapping(each, false);
        end_lease(&each->serial);
        look_again_later(each->view, each->file);
        __atomic_store_n(&each->start, 0, __ATOMIC_RELEASE);
    }
}

// For a reader of a bucket, which has no descriptors. A `size` of 0 is not known.
void feedrate_request(const char *url, u64 size, u64 offset, u64 count, u64 expected, bool first, u64 ns) {
    if (!ledger) return;
    ADD(ledger->opens, first), ADD(ledger->reading_ns, ns), count_worker();
    if (first) enter_name(url, size);
    struct slot *slot = size ? slot_of((struct file){key_of(url), size}) : NULL;
    if (slot) slot->blind = true;
    if (count) count_read(slot, size, offset, count, expected, first);
}

// --- The C library's functions ---

// All of them take their arguments in up to six registers, so one signature serves.
typedef long function(long, long, long, long, long, long);
static long missing(void) { return errno = ENOSYS, -1; }

static function *next(function **found, const char *name) {
    if (!*found) *found = dlsym(RTLD_NEXT, name) ?: (void *)missing;
    return *found;
}

#define WRAP(name) \
    static function *real_##name; \
    function wrapped_##name __asm__(#name); \
    long wrapped_##name(long a, long b, long c, long d, long e, long f)
#define REAL(name) next(&real_##name, #name)(a, b, c, d, e, f)

#define OPEN(name, path, fd) \
    WRAP(name) { \
        struct call call = enter(); \
        long result = REAL(name); \
        opened(fd, (char *)path, call); \
        return result; \
    }
OPEN(open, a, result) OPEN(open64, a, result) OPEN(__open_2, a, result) OPEN(__open64_2, a, result)
OPEN(openat, b, result) OPEN(openat64, b, result) OPEN(__openat_2, b, result) OPEN(__openat64_2, b, result)
OPEN(fopen, a, result ? fileno((FILE *)result) : -1) OPEN(fopen64, a, result ? fileno((FILE *)result) : -1)

#define READ(name, fd_given, offset, count) \
    WRAP(name) { \
        int error = errno, fd = fd_given; \
        struct descriptor *descriptor = ours(fd); \
        if (descriptor) first_use_in_epoch(descriptor, fd); \
        errno = error; \
        if (!descriptor) return REAL(name); \
        if (descriptor->slot) descriptor->slot->read_begun = true; \
        long at = offset; \
        struct call call = enter(); \
        long result = REAL(name); \
        has_read(descriptor, fd, at, count, call); \
        return result; \
    }
#define POINTED(offset) (offset ? *(long *)offset : -1)
#define FREAD(name, stream, size) READ(name, fileno((FILE *)stream), ftello((FILE *)stream), result * size)
READ(read, a, -1, result) READ(__read_chk, a, -1, result) READ(readv, a, -1, result)
READ(pread, a, d, result) READ(pread64, a, d, result) READ(__pread_chk, a, d, result) READ(__pread64_chk, a, d, result)
READ(preadv, a, d, result) READ(preadv64, a, d, result) READ(preadv2, a, d, result) READ(preadv64v2, a, d, result)
READ(sendfile, b, POINTED(c), result) READ(sendfile64, b, POINTED(c), result)
READ(splice, a, POINTED(b), result) READ(copy_file_range, a, POINTED(b), result)
FREAD(fread, d, b) FREAD(fread_unlocked, d, b) FREAD(__fread_chk, e, c)

// These count as opening.
#define ASK(name, is_ours) \
    WRAP(name) { \
        if (!(is_ours)) return REAL(name); \
        struct call call = enter(); \
        long result = REAL(name); \
        leave(call, &ledger->opening_ns, 0); \
        return result; \
    }
#define BY_PATH(name) ASK(name, ledger && a && in_dataset((char *)a))
BY_PATH(stat) BY_PATH(stat64) BY_PATH(lstat) BY_PATH(lstat64) BY_PATH(access)
ASK(fstat, ours(a)) ASK(fstat64, ours(a))
ASK(close, closing(a)) ASK(fclose, closing(fileno((FILE *)a))) ASK(dup2, closing(b)) ASK(dup3, closing(b))

// An allocator may call these before dlsym, which allocates, can be used.
#define MAP(name) \
    WRAP(name) { \
        long start = ledger ? REAL(name) : syscall(SYS_mmap, a, b, c, d, e, f), error = errno; \
        struct descriptor *descriptor = start == -1 || d & MAP_ANONYMOUS ? NULL : ours(e); \
        if (descriptor) mapped(descriptor, e, start, b); \
        return errno = error, start; \
    }
MAP(mmap) MAP(mmap64)

WRAP(munmap) {
    unmapping(a);
    return ledger ? REAL(munmap) : syscall(SYS_munmap, a, b);
}

__attribute__((destructor)) static void finish(void) { feedrate_look(true); }

WRAP(_exit) { return finish(), REAL(_exit); }

__attribute__((constructor)) static void begin(void) {
    const char *path = getenv("FEEDRATE_LEDGER");
    int error = errno, fd = path ? syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
    if (fd >= 0) {
        long shared = syscall(SYS_mmap, NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L);
        syscall(SYS_close, fd);
        // These may first be needed where dlsym is not safe: in an allocator, or a signal's handler.
        next(&real_mmap, "mmap"), next(&real_mmap64, "mmap64"), next(&real_munmap, "munmap"), next(&real__exit, "_exit");
        page_bytes = getpagesize();
        ledger = shared == -1 ? NULL : (void *)shared;
    }
    errno = error;
}
