// What Plumb's kernels ask of the compiler beyond standard C++. GCC and Clang both take these
// spellings, and any other compiler needs its own here.
#pragma once

// The function is inlined at every optimization level. Besides being quick, it then leaves no copy
// for the linker to choose from, which matters where sources are compiled for different CPUs.
#define PLUMB_ALWAYS_INLINE [[gnu::always_inline]]
#define PLUMB_INLINE PLUMB_ALWAYS_INLINE inline
// The same for a lambda. It goes between the parameters and the body.
#define PLUMB_INLINE_LAMBDA __attribute__((always_inline))

// The function stays a call, so that it has the registers to itself and is compiled only once.
#define PLUMB_NOINLINE [[gnu::noinline]]

// All that the function calls is inlined into it, lambdas included.
#define PLUMB_FLATTEN [[gnu::flatten]]

// The value of `condition`, with a hint for the layout of the branches.
#define PLUMB_LIKELY(condition) __builtin_expect(condition, 1)
#define PLUMB_UNLIKELY(condition) __builtin_expect(condition, 0)

#define PLUMB_PRAGMA(text) _Pragma(#text)

// Asks for `count` copies of the body of the loop that follows.
#define PLUMB_UNROLL_BY(count) PLUMB_PRAGMA(GCC unroll count)

// A loop of `index` from 0 to a constant `count`, which is unrolled whole, so that the arrays that
// it indexes stay in registers. The sanitizers' builds define PLUMB_ROLLED_LOOPS, because with
// their checks in every copy the kernels would take minutes to compile.
// NOLINTBEGIN(bugprone-macro-parentheses)
#if defined(PLUMB_ROLLED_LOOPS)
#define PLUMB_UNROLL(index, count) for (int index = 0; index < (count); ++index)
#else
#define PLUMB_UNROLL(index, count) PLUMB_UNROLL_BY(32) for (int index = 0; index < (count); ++index)
#endif
// NOLINTEND(bugprone-macro-parentheses)
