# Part 1 of 3. As in the paper, no variant gets a learning rate of its own. Four layers and six heads
# are the fewest at which the four rows on depth all differ and keep the parameter count.
name: narang
summary: The 52 rows of Narang et al. (2021) at a thousandth of their size, beside the published losses.
cost: about 30 minutes on 2 cores with AVX-512, and 2 MB of downloads
baseline: vanilla
variants: [
  gelu, swish, elu, glu, geglu, reglu, selu, swiglu, liglu, sigmoid, softplus, rmsnorm, rezero,
  rezero_layernorm, rezero_rmsnorm, fixup, deeper_2x, deeper_1_5x, shallower_1_5x, shallower_2x,
  block_sharing, block_sharing_factorized, block_sharing_factorized_shared, encoder_block_sharing,
  decoder_block_sharing, factorized_embedding, factorized_shared_embedding, tied_inputs,
  tied_decoder, untied_embeddings, adaptive_input, adaptive_softmax, adaptive_softmax_no_projection,
  mixture_of_softmaxes, transparent_attention, dynamic_conv, lightweight_conv, evolved,
  synthesizer_dense, synthesizer_dense_plus, synthesizer_dense_plus_alpha, synthesizer_factorized,
  synthesizer_random, synthesizer_random_plus, synthesizer_random_plus_alpha, universal, moe,
  switch, funnel, weighted, product_key_memory]
variant_options:
  mixture_of_softmaxes: {model: {output: {gain: 1}}}  # a handicap, which narang_transfer lacks
seeds: 3
model: {architecture: encoder_decoder, layers: 4, width: 48, heads: 6, ffn_width: 192}
training: {steps: 1500, batch: 32, shards: 1, learning_rate: 3e-3}
tasks:
  - name: pretraining
    kind: span_corruption
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 512
    length: 20
    noise: 0.3
    published:
      source: early loss in Table 1 of Narang et al. (2021)
      scores: {
        vanilla: 2.182, gelu: 2.179, swish: 2.186, elu: 2.270, glu: 2.174, geglu: 2.130,
        reglu: 2.145, selu: 2.315, swiglu: 2.127, liglu: 2.149, sigmoid: 2.291, softplus: 2.207,
        rmsnorm: 2.167, rezero: 2.262, rezero_layernorm: 2.223, rezero_rmsnorm: 2.221, fixup: 2.382,
        deeper_2x: 2.200, deeper_1_5x: 2.185, shallower_1_5x: 2.190, shallower_2x: 2.201,
        block_sharing: 2.497, block_sharing_factorized: 2.631,
        block_sharing_factorized_shared: 2.907, encoder_block_sharing: 2.298,
        decoder_block_sharing: 2.352, factorized_embedding: 2.208,
        factorized_shared_embedding: 2.320, tied_inputs: 2.192, tied_decoder: 2.187,
        untied_embeddings: 2.195, adaptive_input: 2.250, adaptive_softmax: 2.364,
        adaptive_softmax_no_projection: 2.229, mixture_of_softmaxes: 2.227,
        transparent_attention: 2.181, dynamic_conv: 2.403, lightweight_conv: 2.370, evolved: 2.220,
        synthesizer_dense: 2.334, synthesizer_dense_plus: 2.191,
        synthesizer_dense_plus_alpha: 2.180, synthesizer_factorized: 2.341,
        synthesizer_random: 2.326, synthesizer_random_plus: 2.189,
        synthesizer_random_plus_alpha: 2.186, universal: 2.406, moe: 2.148, switch: 2.135,
        funnel: 2.288, weighted: 2.378, product_key_memory: 2.155}
