#pragma once

// The functions by which a program's threads order each other. The linker sends its calls of them to
// runtime/process/ThreadHooks.cpp. Each row is X(the hook, the symbol).
// clang-format off
#define KP_THREAD_CALLS(X) \
    X(startPthread, pthread_create) \
    X(startStdThread, _ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE) \
    X(meetAtFirst, pthread_join) X(meetAtFirst, pthread_tryjoin_np) X(meetAtFirst, pthread_timedjoin_np) \
    X(meetInsideFirst, _ZNSt6thread4joinEv) \
    X(meetAtFirst, pthread_mutex_lock) X(meetAtFirst, pthread_mutex_trylock) X(meetAtFirst, pthread_mutex_unlock) \
    X(meetAtFirst, pthread_mutex_timedlock) X(meetAtFirst, pthread_mutex_clocklock) \
    X(meetAtFirst, pthread_rwlock_rdlock) X(meetAtFirst, pthread_rwlock_tryrdlock) \
    X(meetAtFirst, pthread_rwlock_timedrdlock) X(meetAtFirst, pthread_rwlock_clockrdlock) \
    X(meetAtFirst, pthread_rwlock_wrlock) X(meetAtFirst, pthread_rwlock_trywrlock) \
    X(meetAtFirst, pthread_rwlock_timedwrlock) X(meetAtFirst, pthread_rwlock_clockwrlock) \
    X(meetAtFirst, pthread_rwlock_unlock) \
    X(meetAtFirst, pthread_spin_lock) X(meetAtFirst, pthread_spin_trylock) X(meetAtFirst, pthread_spin_unlock) \
    X(meetAtFirst, pthread_barrier_wait) X(runOnce, pthread_once) \
    X(meetAtFirst, __cxa_guard_acquire) X(meetAtFirst, __cxa_guard_release) \
    X(meetAtFirst, pthread_cond_signal) X(meetAtFirst, pthread_cond_broadcast) \
    X(meetAtFirst, _ZNSt18condition_variable10notify_oneEv) X(meetAtFirst, _ZNSt18condition_variable10notify_allEv) \
    X(awaitCondition, pthread_cond_wait) X(awaitCondition, pthread_cond_timedwait) \
    X(awaitCondition, pthread_cond_clockwait) \
    X(awaitStdCondition, _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE) \
    X(meetAtFirst, sem_post) X(meetAtFirst, sem_wait) X(meetAtFirst, sem_trywait) X(meetAtFirst, sem_timedwait) \
    X(meetAtFirst, sem_clockwait) \
    X(leaveOrderUnseen, pipe) X(leaveOrderUnseen, pipe2) X(leaveOrderUnseen, eventfd) X(leaveOrderUnseen, socketpair) \
    X(startTeam, GOMP_parallel) X(startTeam, GOMP_parallel_sections) X(startTeam, GOMP_parallel_loop_static) \
    X(startTeam, GOMP_parallel_loop_dynamic) X(startTeam, GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(startTeam, GOMP_parallel_loop_guided) X(startTeam, GOMP_parallel_loop_nonmonotonic_guided) \
    X(startTeam, GOMP_parallel_loop_runtime) X(startTeam, GOMP_parallel_loop_nonmonotonic_runtime) \
    X(startTeam, GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
    X(meetTeam, GOMP_barrier) X(meetTeam, GOMP_loop_end) X(meetTeam, GOMP_sections_end) \
    X(meetTeam, GOMP_barrier_cancel) X(meetTeam, GOMP_loop_end_cancel) X(meetTeam, GOMP_sections_end_cancel) \
    X(meetTeam, GOMP_critical_start) X(meetTeam, GOMP_critical_end) \
    X(meetTeam, GOMP_ordered_start) X(meetTeam, GOMP_ordered_end) \
    X(meetTeam, GOMP_single_copy_start) X(meetTeam, GOMP_single_copy_end) \
    X(meetAtFirst, GOMP_critical_name_start) X(meetAtFirst, GOMP_critical_name_end) \
    X(meetAtFirst, omp_set_lock) X(meetAtFirst, omp_test_lock) X(meetAtFirst, omp_unset_lock) \
    X(meetAtFirst, omp_set_nest_lock) X(meetAtFirst, omp_test_nest_lock) X(meetAtFirst, omp_unset_nest_lock) \
    X(leaveOrderUnseen, GOMP_task) X(leaveOrderUnseen, GOMP_taskloop) X(leaveOrderUnseen, GOMP_taskloop_ull) \
    X(leaveOrderUnseen, GOMP_doacross_post) X(leaveOrderUnseen, GOMP_doacross_ull_post)
// clang-format on
