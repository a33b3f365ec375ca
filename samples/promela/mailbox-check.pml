/*
 * Verifies mailbox.pml: three tasks and a handler make every call in every order, and each result
 * is compared with a ledger that knows only who came when.
 *
 * -DATTRIBUTE=0 to 3 picks the attribute pair, and -DBLOCKS the size of the pool. With
 * -DNEVER=condition, a failed assertion shows that the condition can be reached.
 *
 *     cp ../../templates/promela/{itron,mailbox}.pml .
 *     spin -DATTRIBUTE=3 -a mailbox-check.pml && cc -DNOREDUCE -o pan pan.c && ./pan -E -m100000
 */
#ifndef ATTRIBUTE
#define ATTRIBUTE (TA_TPRI | TA_MPRI)
#endif
#ifndef BLOCKS
#define BLOCKS 2
#endif
#ifndef NEVER
#define NEVER false
#endif

#define ROOM     3
#define NTASKS   3
#define NOBJECTS 2
#define NSLOTS   ROOM
#define USE_MUTEXES 0
#include "itron.pml"
#include "mailbox.pml"

#define BOX  1
#define POOL 2

/* The ledger, in order of arrival. Messages 2 and 3 have priority 1; messages 4 and 5, priority 2. */
chan sent = [ROOM] of { byte };
chan waiting = [NTASKS] of { byte };
bool created;
byte chosen, item, turns;
byte seen;           /* for NEVER: the state and the result that a call left */
short last_result;

#define message_rank(m) (ATTRIBUTE & TA_MPRI -> (m) / 2 : 0)
#define task_rank(t)    (ATTRIBUTE & TA_TPRI -> tcb[t].pri : 0)
#define rank(of_tasks, x) (of_tasks -> task_rank(x) : message_rank(x))

/* Removes the earliest of the best-ranked entries, and leaves it in `chosen`. */
inline take_best(ledger, by_task) {
    chosen = 0;
    turns = len(ledger);
    do
    :: turns > 0 ->
        ledger ? item; ledger ! item; turns--;
        chosen = (chosen == 0 || rank(by_task, item) < rank(by_task, chosen) -> item : chosen)
    :: else -> break
    od;
    ledger ?? eval(chosen)
}

inline judge() {
    assert(!(count[BOX] > 0 && waiters[BOX] > 0));
    assert(count[BOX] == len(sent) && waiters[BOX] == len(waiting) && count[POOL] == BLOCKS - len(sent));
    assert(mailbox_state(BOX) ==
        (!created -> MBX_NONEXISTENT : (len(sent) -> MBX_MESSAGES : (len(waiting) -> MBX_WAITERS : MBX_EMPTY))));
    seen = mailbox_state(BOX); last_result = ERCD;
    assert(!(NEVER));
    seen = 0; last_result = 0; chosen = 0; item = 0;
    for (turns : 1 .. NTASKS) { tcb[turns].ercd = 0; tcb[turns].value = 0 }
    turns = 0;
    dispatch()
}

inline send(letter) {
    snd_mbx(BOX, letter, (letter / 2));
    if
    :: !created -> assert(ERCD == E_NOEXS)
    :: len(waiting) ->
        take_best(waiting, true);
        assert(ERCD == E_OK && is_ready(chosen) && tcb[chosen].ercd == E_OK && tcb[chosen].value == letter)
    :: len(sent) == ROOM || len(sent) == BLOCKS -> assert(ERCD == E_NOMEM)
    :: else -> assert(ERCD == E_OK); sent ! letter
    fi;
    judge()
}

inline receive(how_long) {
    trcv_mbx(BOX, how_long);
    if
    :: !created -> assert(ERCD == E_NOEXS)
    :: len(sent) -> take_best(sent, false); assert(ERCD == E_OK && VALUE == chosen)
    :: created && !len(sent) && how_long == TMO_POL -> assert(ERCD == E_TMOUT)
    :: else -> assert(is_waiting(running)); waiting ! running
    fi;
    judge()
}

/* Whichever task runs. */
proctype tasks() provided (running != 0) {
    do
    :: d_step { receive(TMO_FEVR) }
    :: d_step { receive(TMO_POL) }
    :: d_step { send(2) }
    :: d_step { cre_mbx(BOX); assert(ERCD == (created -> E_OBJ : E_OK)); created = true; judge() }
    od
}

proctype handler() {
    do
    :: d_step { enter_handler(); send(3) }
    :: d_step { enter_handler(); send(4) }
    :: d_step { enter_handler(); send(5) }
    :: d_step {
        enter_handler();
        del_mbx(BOX);
        assert(ERCD == (created -> E_OK : E_NOEXS));
        created = false;
        do
        :: len(sent) -> sent ? item
        :: len(waiting) -> waiting ? item; assert(is_ready(item) && tcb[item].ercd == E_DLT)
        :: else -> break
        od;
        judge()
       }
    od
}

init {
    d_step {
        CRE_MPF(POOL, TA_TFIFO, BLOCKS);
        CRE_MBX(BOX, ATTRIBUTE, ROOM, POOL);
        NOT_CREATED(BOX);
        CRE_TSK(1, TA_ACT, 1);
        CRE_TSK(2, TA_ACT, 2);
        CRE_TSK(3, TA_ACT, 2);
        dispatch()
    };
    atomic { run tasks(); run handler() }
}
