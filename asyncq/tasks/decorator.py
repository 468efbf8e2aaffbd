"""`@task` and `@workflow`, with or without options."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack, overload

from asyncq.tasks.task import Task, TaskOptions, WorkflowOptions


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
