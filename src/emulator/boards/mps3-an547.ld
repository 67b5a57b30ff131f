/* QEMU's mps3-an547, a Cortex-M55. The memory at 0 is small, so code and constants go in SRAM. */
MEMORY {
  VECTORS : ORIGIN = 0, LENGTH = 512K
  CODE : ORIGIN = 0x01000000, LENGTH = 2M
  CONSTANTS : ORIGIN = 0x21000000, LENGTH = 4M
  STACK : ORIGIN = 0x20000000, LENGTH = 256K
  RAM : ORIGIN = 0x60000000, LENGTH = 16M
}
board_clock = 0x49302014;
board_tick_ns = 50;
INCLUDE sections.ld
