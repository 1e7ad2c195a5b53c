"""Named tuples that compiled code passes by reference.

numba passes a tuple as all of its numbers, seven for each array. A descent had 293 such arguments,
and most of its compile time went on moving them.
"""

from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Class = TypeVar("Class", bound=type)


def by_reference(cls: Class) -> Class:
    """For a named tuple that Python makes. Compiled code can only read it by name, and pass it."""

    @typeof_impl.register(cls)
    def _(value: Any, context: Any) -> Reference:
        return Reference(types.NamedTuple([typeof_impl(each, context) for each in value], cls))

    return cls


class Reference(types.Type):
    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(f"&{contents}")

    @property
    def key(self) -> Any:
        return self.contents


@register_model(Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager[kind.contents].get_value_type().as_pointer())


@unbox(Reference)
def _unbox(kind: Reference, value: Any, c: Any) -> Any:
    """The contents live on the stack of the call from Python."""
    contents = c.unbox(kind.contents, value)

    def release() -> None:
        if contents.cleanup:
            contents.cleanup()
        if c.context.enable_nrt:
            c.context.nrt.decref(c.builder, kind.contents, contents.value)

    place = cgutils.alloca_once_value(c.builder, contents.value)
    return NativeValue(place, contents.is_error, release)


@infer_getattr
class _FieldType(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return dict(zip(kind.contents.fields, kind.contents, strict=True)).get(name)


@lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, kind: Reference, place: Any, name: str) -> Any:
    index = kind.contents.fields.index(name)
    field = builder.load(cgutils.gep_inbounds(builder, place, 0, index))
    # No store to an array changes it, so a loop may read it once.
    field.set_metadata("invariant.load", builder.module.add_metadata([]))
    return impl_ret_borrowed(context, builder, kind.contents[index], field)
