/* The custom operator Erf, for both the library and firmware. */
#ifndef ERF_H
#define ERF_H

#include <plumb/c_types.h>

/* Checks the operands, and gives the output the input's shape. Firmware does not need it. */
int prepare_erf(plumb_custom_call* call);

/* Computes the output. Its name is the one that the export's header declares. */
int gate_custom_Erf(plumb_custom_call* call);

#endif
