"""Passing a named tuple of arrays to kernels as one pointer.

numba passes a tuple member by member, and an array as seven numbers. With dozens of arrays that
costs more than a small kernel's work, and most of the time to compile it.
"""

from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, overload, register_model

Bundle = TypeVar("Bundle")


def by_reference(bundle: Bundle) -> Bundle:
    """In a kernel, a pointer with the tuple's attributes. It is valid until that kernel returns."""
    return bundle


class Reference(types.Type):
    def __init__(self, target: types.BaseNamedTuple) -> None:
        self.target = target
        super().__init__(f"Reference({target.instance_class.__name__})")

    @property
    def key(self) -> types.BaseNamedTuple:
        return self.target

    def member(self, name: str) -> types.Type:
        member = self.target[self.target.fields.index(name)]
        return Reference(member) if isinstance(member, types.BaseNamedTuple) else member


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@infer_getattr
class _Members(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> types.Type | None:
        return reference.member(name) if name in reference.target.fields else None


@lower_getattr_generic(Reference)
def _load_member(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, pointer, 0, reference.target.fields.index(name))
    return address if isinstance(reference.member(name), Reference) else builder.load(address)


@intrinsic
def _address(typing_context: Any, bundle: types.BaseNamedTuple) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return Reference(bundle)(bundle), generate


@overload(by_reference, inline="always", strict=False)
def _by_reference(bundle: Any) -> Any:
    return lambda bundle: _address(bundle)
