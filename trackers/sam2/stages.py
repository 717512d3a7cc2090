"""transformers' SAM 2.1 as four functions on tensors, for square windows of one size.

Each computes what the published model does, arranged so that ONNX Runtime does it quickly.
Feature maps are tokens x channels, a token covering 16 x 16 pixels.
"""

import copy
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional
from transformers import Sam2VideoConfig, Sam2VideoModel
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from sotkit import SotkitError

from .model import POINTER_AGES, STAGES, STRIDE

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_WIDEST_WINDOW = 20


def load_published(folder: Path, side: int) -> Any:
    """The model in `folder`, set up for images of `side` pixels. That needs no retraining."""
    try:
        config: Any = Sam2VideoConfig.from_json_file(folder / "config.json")
        grid = side // STRIDE
        config.image_size = config.prompt_encoder_config.image_size = side
        config.vision_config.backbone_feature_sizes = [[n * grid] * 2 for n in (4, 2, 1)]
        config.memory_attention_rope_feat_sizes = [grid, grid]
        config.mask_decoder_config.dynamic_multimask_via_stability = False
        # Attention windows that tile the image spare the work on padding.
        windows = config.vision_config.backbone_config.window_size_per_stage
        if grid % windows[2]:
            windows[2] = grid if grid <= _WIDEST_WINDOW or grid % 4 else grid // 2
            windows[3] = windows[2] // 2
        loaded: Any = Sam2VideoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            attn_implementation="eager",
            use_safetensors=True,
            output_loading_info=True,
        )
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise SotkitError(f"{folder} does not hold SAM 2.1 for transformers: {error}") from None
    model, report = loaded
    if missing := report["missing_keys"]:
        raise SotkitError(f"{folder} lacks {min(missing)}, a part of SAM 2.1's video model.")
    return model.eval().requires_grad_(False)


class ImageEncoder(nn.Module):
    """From a BGR crop to features at strides of 16, 8 and 4 pixels."""

    mean: Tensor
    gain: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.backbone = copy.deepcopy(model.vision_encoder.backbone)
        for block in self.backbone.blocks:
            block.attn = _WindowAttention(block.attn)
        projection = self.backbone.patch_embed.projection
        projection.weight.copy_(projection.weight.flip(1))
        self.register_buffer("mean", 255 * torch.tensor(_MEAN[::-1]).view(3, 1, 1))
        self.register_buffer("gain", 1 / (255 * torch.tensor(_DEVIATION[::-1]).view(3, 1, 1)))
        coarsest, coarse, fine, finest = model.vision_encoder.neck.convs
        decoder = model.mask_decoder
        self.coarsest, self.coarse = _linear(coarsest), _linear(coarse)
        self.fine, self.finest = _linear(fine, decoder.conv_s1), _linear(finest, decoder.conv_s0)

    def forward(self, crop: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pixels = ((crop.permute(2, 0, 1).float() - self.mean) * self.gain)[None]
        finest, fine, coarse, coarsest = self.backbone(pixels).intermediate_hidden_states
        half = coarsest.shape[1]
        features = self.coarse(coarse).view(half, 2, half, 2, -1)
        features = features + self.coarsest(coarsest).view(half, 1, half, 1, -1)
        details = (self.fine(fine), self.finest(finest))
        return features.flatten(0, 3), *(each.permute(0, 3, 1, 2) for each in details)


class _WindowAttention(nn.Module):
    """Hiera's attention as one operator, without the transposes around it."""

    def __init__(self, published: Any) -> None:
        super().__init__()
        self.heads, self.pools = published.num_attention_heads, bool(published.query_stride)
        thirds = zip(published.qkv.weight.chunk(3), published.qkv.bias.chunk(3), strict=True)
        self.inputs = nn.ModuleList(_layer(*third) for third in thirds)
        self.output = published.proj

    def forward(self, hidden_states: Tensor, **_: Any) -> Tensor:
        query, key, value = (layer(hidden_states) for layer in self.inputs)
        if self.pools:
            query = query.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).amax(2).amax(3)
        tokens = (each.flatten(1, 2) for each in (query, key, value))
        mixed = torch.onnx.ops.attention(*tokens, q_num_heads=self.heads, kv_num_heads=self.heads)
        return self.output(mixed[0].reshape(query.shape))


class MemoryAttention(nn.Module):
    """Conditions features on earlier frames' memories and object pointers.

    `ages` says how many memories back each lies, and is 0 for a frame that the user labelled.
    """

    image_positions: Tensor
    memory_positions: Tensor
    age_codes: Tensor
    pointer_codes: Tensor
    turns: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        attention = copy.deepcopy(model.memory_attention)
        self.layers, self.norm = attention.layers, attention.layer_norm
        for layer in self.layers:
            layer.self_attn = _RotaryAttention(layer.self_attn)
            layer.cross_attn_image = _RotaryAttention(layer.cross_attn_image)
        shape = torch.Size([1, 1, *model.backbone_feature_sizes[-1]])
        for name, part in ("image", model.vision_encoder.neck), ("memory", model.memory_encoder):
            code = part.position_encoding(shape, "cpu", torch.float32)
            self.register_buffer(f"{name}_positions", code[0].flatten(1).T.contiguous())
        self.register_buffer(
            "age_codes", model.memory_temporal_positional_encoding[:, 0, 0].roll(1, 0)
        )
        ages = torch.arange(POINTER_AGES) / (model.config.max_object_pointers_in_encoder - 1)
        codes = get_1d_sine_pe(ages, model.hidden_dim)
        self.register_buffer(
            "pointer_codes", model.temporal_positional_encoding_projection_layer(codes)
        )
        cos, sin = attention.rotary_emb(ages, attention.position_ids)
        self.register_buffer("turns", torch.stack([cos[0, :, ::2], sin[0, :, ::2]]))

    def forward(
        self,
        features: Tensor,
        memories: Tensor,
        ages: Tensor,
        pointers: Tensor,
        pointer_ages: Tensor,
    ) -> Tensor:
        pieces = pointers.view(pointers.shape[0], -1, memories.shape[2])
        memory = torch.cat([memories.flatten(0, 1), pieces.flatten(0, 1)])
        memory_codes = self.memory_positions + self.age_codes[ages][:, None]
        pointer_codes = self.pointer_codes[pointer_ages][:, None].expand_as(pieces).flatten(0, 1)
        codes = torch.cat([memory_codes.flatten(0, 1), pointer_codes])
        # Pointers have no place, and the first cell's turn is none.
        cells = torch.arange(len(features), device=ages.device).repeat(ages.shape[0])
        places = torch.cat([cells, cells.new_zeros(pointer_codes.shape[0])])
        turns = self.turns[:, None].unbind(), self.turns[:, None, places].unbind()
        hidden = features + 0.1 * self.image_positions
        for layer in self.layers:
            hidden = layer(hidden, memory, codes, turns)
        return self.norm(hidden)


class _RotaryAttention(nn.Module):
    """One-headed attention that projects its values after mixing them, which is less work."""

    def __init__(self, published: Any) -> None:
        super().__init__()
        self.query, self.key = published.q_proj, published.k_proj
        for parameter in self.query.parameters():
            parameter *= published.scaling
        self.output = _linear(published.v_proj, published.o_proj)

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, position_embeddings: Any, **_: Any
    ) -> tuple[Tensor, None]:
        own, remembered = position_embeddings
        keys = _turned(self.key(key), *(own if key is query else remembered))
        return self.output((_turned(self.query(query), *own) @ keys.T).softmax(1) @ value), None


def _turned(tokens: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    turned = torch.onnx.ops.rotary_embedding(tokens[None], cos, sin, interleaved=True, num_heads=1)
    return turned[0]


class MaskDecoder(nn.Module):
    """Four masks as logits at stride 4, their predicted overlaps and pointers, and one logit
    that the object is in view. The first mask is meant for a box prompt, the others for none."""

    positions: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.prompts, self.decoder = model.prompt_encoder, model.mask_decoder
        self.pointer, self.no_memory = model.object_pointer_proj, model.no_memory_embedding
        self.register_buffer("positions", model.get_image_wide_positional_embeddings())

    def forward(
        self,
        features: Tensor,
        fine: Tensor,
        finest: Tensor,
        points: Tensor,
        labels: Tensor,
        without_memory: Tensor,
    ) -> tuple[Tensor, ...]:
        sparse, dense = self.prompts(points[None, None], labels[None, None], None, None)
        image = (features + without_memory * self.no_memory[0]).T.reshape(dense.shape) + dense
        # The decoder's own `forward` gives either the first mask or the others.
        decoder = self.decoder
        learnt = (decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens)
        tokens = torch.cat([*(each.weight for each in learnt), sparse[0, 0]])
        tokens, image = decoder.transformer(tokens[None, None], image, self.positions, None)
        presence, overlap, masks = tokens[0, 0, :1], tokens[0, 0, 1:2], tokens[0, 0, 2:6]
        image = decoder.upscale_conv1(image[0, 0].T.reshape(dense.shape)) + fine
        image = decoder.upscale_conv2(decoder.activation(decoder.upscale_layer_norm(image)))
        image = decoder.activation(image + finest)
        heads = enumerate(decoder.output_hypernetworks_mlps)
        logits = torch.cat([head(masks[n : n + 1]) for n, head in heads]) @ image[0].flatten(1)
        return (
            logits.view(-1, *image.shape[2:]),
            decoder.iou_prediction_head(overlap)[0],
            self.pointer(masks),
            decoder.pred_obj_score_head(presence)[0],
        )


class MemoryEncoder(nn.Module):
    """From features and each pixel's probability of being the target to a memory's tokens."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder, config = model.memory_encoder, model.config
        self.scale, self.bias = config.sigmoid_scale_for_mem_enc, config.sigmoid_bias_for_mem_enc

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        image = features.T.reshape(1, -1, len(mask) // STRIDE, len(mask) // STRIDE)
        return self.encoder(image, mask[None, None] * self.scale + self.bias)[0][0].flatten(1).T


def stages_of(model: Any) -> dict[str, nn.Module]:
    kinds = (ImageEncoder, MemoryAttention, MaskDecoder, MemoryEncoder)
    return {name: kind(model).eval() for name, kind in zip(STAGES, kinds, strict=True)}


def _linear(*layers: Any) -> nn.Linear:
    """One layer that does what these linear layers or 1 x 1 convolutions do in turn."""
    weight, bias = layers[0].weight.flatten(1), layers[0].bias
    for layer in layers[1:]:
        matrix = layer.weight.flatten(1)
        weight, bias = matrix @ weight, functional.linear(bias, matrix, layer.bias)
    return _layer(weight, bias)


def _layer(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight)).requires_grad_(False)
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer
