"""The training loop as StableHLO, which any XLA runtime can compile."""

from collections.abc import Sequence

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.nas.engines.network import Chunk
from optlearn.nas.engines.tensorflow_network import Job, Round, TensorFlowNetwork, training_loop
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.training import OutputMap

_CALLING_CONVENTION = 9  # of XlaCallModule


def export_step(
    objective: Objective, networks: Sequence[TensorFlowNetwork], chunk: Chunk
) -> tuple[str, list[Array], list[Array]]:
    """The module's text, in the form that a GPU runs, and the inputs and outputs of one call.

    The architectures and the chunks are among the inputs, so it serves any round of this shape.
    """
    loop, call = (
        training_loop(objective),
        Round([Job(each, chunk) for each in networks], OutputMap.of(objective)),
    )
    assert loop, "the problem has no TensorFlow form"
    function = loop.function(call.shape._replace(skips=False), call.state, call.task)
    inputs = loop.inputs(call.state, call.task)
    module = function.experimental_get_compiler_ir(*inputs)(stage="stablehlo")
    outputs = tf.nest.flatten(function(*inputs))
    return module, [each.numpy() for each in inputs], [each.numpy() for each in outputs]


def run_exported(module: str, inputs: Sequence[Array], like: Sequence[Array]) -> list[Array]:
    """Run a module's text, whose outputs have the shapes and types of `like`."""
    from tensorflow.compiler.tf2xla.python import xla

    @tf.function(jit_compile=True, autograph=False)
    def call(*tensors: object) -> object:
        types, shapes = [each.dtype for each in like], [each.shape for each in like]
        platforms = ["CPU"]
        return xla.call_module(
            tensors,
            module=module,
            Tout=types,
            Sout=shapes,
            version=_CALLING_CONVENTION,
            platforms=platforms,
        )

    with tf.device("/CPU:0"):
        return [each.numpy() for each in call(*map(tf.constant, inputs))]
