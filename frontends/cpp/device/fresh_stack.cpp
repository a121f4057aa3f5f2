// Fills the frame of each function of a kernel with garbage, so that a local variable, a temporary or padding that the
// kernel has not set never holds what the host left on the stack.
#include <cstddef>

#include "ptosim/abi.hpp"

#if defined(__x86_64__)
static_assert(offsetof(ptosim::abi::Link, stack_garbage) == 0);

// With -mfentry a function calls this before its prologue, when its frame is still unused. It is assembly because it
// must keep the function's arguments in their registers and may use no stack. It looks in the prologue for the
// `sub $size, %rsp`, whose bytes are 48 83 EC for a size below 128, and else 48 81 EC and the size. It always fills
// 256 bytes, for a small frame, saved registers and the red zone, and adds 512 to a large frame for its alignment.
asm(R"(
  .pushsection .text
  .globl __fentry__
  .hidden __fentry__
  .type __fentry__, @function
__fentry__:
  mov (%rsp), %r11
  lea 32(%r11), %r10
1:
  cmpb $0xEC, 2(%r11)
  jne 2f
  cmpw $0x8148, (%r11)
  je 3f
  cmpw $0x8348, (%r11)
  cmove %r10, %r11
2:
  inc %r11
  cmp %r10, %r11
  jb 1b
  mov $256, %r11d
  jmp 4f
3:
  mov 3(%r11), %r11d
  add $256 + 512, %r11
4:
  mov %rsp, %r10
  sub %r11, %r10
  mov ptosim_link@GOTPCREL(%rip), %r11
  movq (%r11), %xmm15
  punpcklqdq %xmm15, %xmm15
  mov %rsp, %r11
5:
  sub $32, %r11
  movdqu %xmm15, 16(%r11)
  movdqu %xmm15, (%r11)
  cmp %r10, %r11
  ja 5b
  ret
  .size __fentry__, . - __fentry__
  .popsection
)");
#endif
