/* The C interface of a library that `gyre compile` wrote. */
#ifndef GYRE_GYRE_H
#define GYRE_GYRE_H
/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming) */

#include <stddef.h>
#include <stdint.h>

#define GYRE_ABI_VERSION 3

#ifdef __cplusplus
extern "C" {
#endif

/* Those of Arrow's C data and C stream interfaces. */
struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

typedef struct gyre_program gyre_program;

/* A program with its rows and results. One call at a time, but for `cancel`; instances are independent. */
typedef struct gyre_instance gyre_instance;

typedef enum gyre_status { GYRE_OK, GYRE_ERROR, GYRE_CANCELLED, GYRE_VERSION_MISMATCH } gyre_status;

/* UTF-8, with no need of a zero byte at the end. */
typedef struct gyre_text {
  const char* data;
  size_t size;
} gyre_text;

/* A column in memory is an array of the C type beside its kind. If the column is optional, it has a pointer
   in place of each number, and that or a text's `data` is NULL where the value is missing. */
typedef enum gyre_kind {
  GYRE_NUMBER,   /* int64_t */
  GYRE_UNSIGNED, /* uint64_t */
  GYRE_FLOAT,    /* double */
  GYRE_SYMBOL,   /* gyre_text */
  GYRE_RECORD    /* gyre_text, as files have it: [1, a] or $Branch(1) */
} gyre_kind;

/* A column or a parameter. */
typedef struct gyre_attribute {
  const char* name;
  const char* type;
  gyre_kind kind;
  int optional;
} gyre_attribute;

/* A relation's directives: .input, .output and .printsize. */
enum { GYRE_INPUT = 1, GYRE_OUTPUT = 2, GYRE_PRINTSIZE = 4 };

typedef struct gyre_relation {
  const char* name;
  unsigned roles;
  size_t arity;
  const gyre_attribute* columns;
} gyre_relation;

typedef enum gyre_side { GYRE_ADDED, GYRE_REMOVED } gyre_side;

typedef enum gyre_header { GYRE_DETECT_HEADER, GYRE_HEADER, GYRE_NO_HEADER } gyre_header;
typedef enum gyre_doubt { GYRE_UNDECIDED, GYRE_KEEP, GYRE_DROP } gyre_doubt;

/* As the options of -i that have these names. Zero gives each default. */
typedef struct gyre_file_options {
  gyre_header header;
  const char* const* columns;
  size_t column_count;
  const char* encoding;
  gyre_doubt spaces;
  gyre_doubt repeated_header;
  gyre_doubt comments;
  const char* format;
} gyre_file_options;

/* No function exits, throws or prints. One that fails changes no rows, and `error` says why. */
typedef struct gyre_api {
  /* These three are the same in every version. Pass GYRE_ABI_VERSION. If `create` fails, the instance serves
     only for `error` and `destroy`. */
  gyre_status (*create)(const gyre_program* program, uint32_t abi_version, gyre_instance** instance);
  void (*destroy)(gyre_instance* instance);
  const char* (*error)(const gyre_instance* instance);
  /* Remarks of the last call that are no errors, a line each. Both texts last until the next call. */
  const char* (*notes)(const gyre_instance* instance);

  /* NULL after the last one. They last as long as the instance. */
  const gyre_relation* (*relation)(const gyre_instance* instance, size_t position);
  const gyre_attribute* (*parameter)(const gyre_instance* instance, size_t position);

  /* The value is text, as after -p. */
  gyre_status (*set_parameter)(gyre_instance* instance, const char* name, const char* value);
  /* 0, the default, is all that the process may use; so is any greater number. */
  gyre_status (*set_threads)(gyre_instance* instance, size_t threads);
  /* For the relations. 0, the default, is no limit. */
  gyre_status (*set_memory_limit)(gyre_instance* instance, uint64_t bytes);

  /* Copies `rows` values from each of `arity` columns into an .input relation. */
  gyre_status (*insert)(gyre_instance* instance, const char* relation, const void* const* columns,
                        size_t arity, size_t rows);
  /* As -i. `options` may be NULL. */
  gyre_status (*insert_file)(gyre_instance* instance, const char* relation, const char* path,
                             const gyre_file_options* options);
  /* As -F: reads what the program's .input directives name. */
  gyre_status (*insert_folder)(gyre_instance* instance, const char* folder);

  /* Brings the results up to date with all rows inserted and removed so far. */
  gyre_status (*run)(gyre_instance* instance);
  /* Stops the call in progress, if any. Safe from any thread, and from a signal handler. */
  void (*cancel)(gyre_instance* instance);

  /* The number of rows in an .output or .printsize relation, as of the last run. */
  gyre_status (*size)(gyre_instance* instance, const char* relation, uint64_t* rows);
  /* Copies up to `capacity` rows of an .output relation, from row `first` on, in the order of its file.
     Texts end with a zero byte, and last until the next `read`, `read_change` or `run`. */
  gyre_status (*read)(gyre_instance* instance, const char* relation, uint64_t first, void* const* columns,
                      size_t arity, size_t capacity, size_t* rows);
  /* As --output: the format follows the extension. */
  gyre_status (*write_file)(gyre_instance* instance, const char* relation, const char* path);
  /* As -D: writes what the program's .output directives name, but for those that would print. */
  gyre_status (*write_folder)(gyre_instance* instance, const char* folder);

  /* As `insert`, but takes the rows out. One that is not there is passed over. */
  gyre_status (*remove)(gyre_instance* instance, const char* relation, const void* const* columns,
                        size_t arity, size_t rows);
  /* As `size` and `read`, for the rows that an .output relation has gained or lost between the last two runs
     that succeeded. The first run adds all its rows. */
  gyre_status (*change_size)(gyre_instance* instance, const char* relation, gyre_side side, uint64_t* rows);
  gyre_status (*read_change)(gyre_instance* instance, const char* relation, gyre_side side, uint64_t first,
                             void* const* columns, size_t arity, size_t capacity, size_t* rows);

  /* Adds or removes the rows of a record batch, or of a stream of them, which any thread may read. Columns
     are matched as for -i. The caller still releases what it passes. */
  gyre_status (*change_by_batch)(gyre_instance* instance, const char* relation, gyre_side side,
                                 const struct ArrowSchema* schema, const struct ArrowArray* batch);
  gyre_status (*change_by_stream)(gyre_instance* instance, const char* relation, gyre_side side,
                                  struct ArrowArrayStream* stream);
  /* A copy of an .output relation, which may outlive the instance. The caller releases it. */
  gyre_status (*read_stream)(gyre_instance* instance, const char* relation, struct ArrowArrayStream* stream);
} gyre_api;

/* What NAME_program() in libNAME.so returns. For dlsym, every library also has it as gyre_entry(). */
struct gyre_program {
  const gyre_api* api;
  /* The rest is for the runtime. */
  const char* image;
  uint64_t image_size;
  const void* functions;
};

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-use-using,readability-identifier-naming) */
#endif
