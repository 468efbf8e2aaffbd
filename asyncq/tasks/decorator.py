"""`@task`, `@workflow` and `@batch`, with or without options."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack, overload

from asyncq.tasks.batches import Batching, to_batching
from asyncq.tasks.task import Task, TaskOptions, WorkflowOptions
from asyncq.values.keys import KeyLike
from asyncq.values.times import Duration


class TaskDecorator:
    """What `task(**options)` and `workflow(**options)` return."""

    def __init__(
        self,
        options: Any,
        register: Callable[[Task[Any, Any]], None] = lambda defined: None,
        is_workflow: bool = False,
    ) -> None:
        self._is_workflow = is_workflow
        self._options = options
        self._register = register

    @overload
    def __call__[**P, R](self, fn: Callable[P, Awaitable[R]], /) -> Task[P, R]: ...
    @overload
    def __call__[**P, R](self, fn: Callable[P, R], /) -> Task[P, R]: ...
    def __call__(self, fn: Callable[..., Any], /) -> Task[Any, Any]:
        defined: Task[Any, Any] = Task(fn, self._options, self._is_workflow)
        self._register(defined)
        return defined


@overload
def task[**P, R](
    fn: Callable[P, Awaitable[R]], /, **options: Unpack[TaskOptions]
) -> Task[P, R]: ...
@overload
def task[**P, R](fn: Callable[P, R], /, **options: Unpack[TaskOptions]) -> Task[P, R]: ...
@overload
def task(**options: Unpack[TaskOptions]) -> TaskDecorator: ...
def task(fn: Any = None, /, **options: Unpack[TaskOptions]) -> Any:
    """Define a task without a queue. `queue.include()` registers it."""
    decorator = TaskDecorator(options)
    return decorator if fn is None else decorator(fn)


@overload
def workflow[**P, R](
    fn: Callable[P, Awaitable[R]], /, **options: Unpack[WorkflowOptions]
) -> Task[P, R]: ...
@overload
def workflow(**options: Unpack[WorkflowOptions]) -> TaskDecorator: ...
def workflow(fn: Any = None, /, **options: Unpack[WorkflowOptions]) -> Any:
    """Define a workflow without a queue. `queue.include()` registers it."""
    decorator = TaskDecorator(options, is_workflow=True)
    return decorator if fn is None else decorator(fn)


class BatchDecorator:
    """What `batch(**options)` returns. A call of its task takes one item, and gives one result."""

    def __init__(
        self,
        batching: Batching,
        options: TaskOptions,
        register: Callable[[Task[Any, Any]], None] = lambda defined: None,
    ) -> None:
        self._batching, self._options, self._register = batching, options, register

    @overload
    def __call__[T](
        self, fn: Callable[[list[T]], Awaitable[None] | None], /
    ) -> Task[[T], None]: ...
    @overload
    def __call__[T, R](
        self, fn: Callable[[list[T]], Awaitable[Sequence[R | BaseException]]], /
    ) -> Task[[T], R]: ...
    @overload
    def __call__[T, R](
        self, fn: Callable[[list[T]], Sequence[R | BaseException]], /
    ) -> Task[[T], R]: ...
    @overload
    def __call__[T, R](
        self, fn: Callable[[list[T]], Awaitable[Sequence[R | BaseException] | None]], /
    ) -> Task[[T], R | None]: ...
    @overload
    def __call__[T, R](
        self, fn: Callable[[list[T]], Sequence[R | BaseException] | None], /
    ) -> Task[[T], R | None]: ...
    def __call__(self, fn: Callable[..., Any], /) -> Task[Any, Any]:
        defined: Task[Any, Any] = Task(fn, self._options, batching=self._batching)
        self._register(defined)
        return defined


def batch(
    size: int = 100, wait: Duration = 1, key: KeyLike | None = None, **options: Unpack[TaskOptions]
) -> BatchDecorator:
    """Define a batch task without a queue. `queue.include()` registers it."""
    return BatchDecorator(to_batching(size, wait, key), options)
