/* ring.puml for SPIN, with the xr and xs hints that its partial-order reduction needs. */
#define N 8
#define TOKENS 5
#define V 10

chan queue[N] = [TOKENS] of { byte };

proctype Station(byte id; chan in, out)
{
  byte held;
  xr in;
  xs out;
  do
  :: in?held;
     if
     :: held = (held + id) % V
     :: d_step { id == 0 && held != 1 -> held = (held + 1) % V }
     fi;
     atomic { out!held; held = 0 }
  od
}

init
{
  byte i;
  atomic {
    for (i : 1 .. TOKENS) { queue[0]!0 }
    for (i : 0 .. N - 1) { run Station(i, queue[i], queue[(i + 1) % N]) }
    i = 0
  }
}
