"""The layers, attention and the optimisers in plain NumPy and float64, one sequence and one step at a time."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


# A cell takes the input's term U x + b, the state's term W h + b', and the state. It returns the new state, and a
# function from that state's gradient to the gradients of its four arguments.


def plain(from_input, from_state, h, c):
    new_h = np.tanh(from_input + from_state)

    def backward(dh, dc):
        d_sum = dh * (1 - new_h**2)
        return d_sum, d_sum, 0 * dh, dc

    return new_h, c, backward


def lstm(from_input, from_state, h, c):
    i, f, g, o = np.split(from_input + from_state, 4)
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    new_c = f * c + i * g

    def backward(dh, dc):
        dc = dc + dh * o / np.cosh(new_c) ** 2
        d_gates = [dc * g * i * (1 - i), dc * c * f * (1 - f), dc * i * (1 - g**2), dh * np.tanh(new_c) * o * (1 - o)]
        return np.concatenate(d_gates), np.concatenate(d_gates), 0 * dh, dc * f

    return o * np.tanh(new_c), new_c, backward


def gru(from_input, from_state, h, c):
    (input_r, input_z, input_n), (state_r, state_z, state_n) = np.split(from_input, 3), np.split(from_state, 3)
    r, z = sigmoid(input_r + state_r), sigmoid(input_z + state_z)
    n = np.tanh(input_n + r * state_n)

    def backward(dh, dc):
        dn = dh * (1 - z) * (1 - n**2)
        dr, dz = dn * state_n * r * (1 - r), dh * (h - n) * z * (1 - z)
        return np.concatenate([dr, dz, dn]), np.concatenate([dr, dz, dn * r]), dh * z, dc

    return (1 - z) * n + z * h, c, backward


CELLS = {"RNN": plain, "LSTM": lstm, "GRU": gru}
NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def sweep(cell, weights, inputs, state):
    """One direction over one sequence, from the state (2, hidden)."""
    (w_ih, w_hh, b_ih, b_hh), (h, c), outputs, tape = weights, state, np.zeros((len(inputs), state.shape[1])), []
    for step, x in enumerate(inputs):
        outputs[step], c, cell_backward = cell(w_ih @ x + b_ih, w_hh @ h + b_hh, h, c)
        tape.append((h, cell_backward))
        h = outputs[step]

    def backward(d_outputs, d_state, d_weights, window):
        (dh, dc), d_inputs, norms = d_state, np.zeros_like(inputs), np.zeros(len(inputs))
        for step, (last_h, cell_backward) in reversed(list(enumerate(tape))):
            norms[step] = np.linalg.norm(dh + d_outputs[step])
            d_from_input, d_from_state, dh, dc = cell_backward(dh + d_outputs[step], dc)
            shares = np.outer(d_from_input, inputs[step]), np.outer(d_from_state, last_h), d_from_input, d_from_state
            for total, share in zip(d_weights, shares, strict=True):
                total += share
            d_inputs[step], dh = d_from_input @ w_ih, dh + d_from_state @ w_hh
            if window and step and step % window == 0:
                dh, dc = 0 * dh, 0 * dc
        return d_inputs, (dh, dc), norms

    return outputs, (h, c), backward


def stack(cell, weights, inputs, state):
    """All layers and directions over one sequence, from the state (layers * directions, 2, hidden)."""
    directions = {"": slice(None)}
    if "weight_ih_l0_reverse" in weights:
        directions["_reverse"] = slice(None, None, -1)
    final, layers = np.zeros_like(state), []
    for layer in range(len(state) // len(directions)):
        halves, sweeps = [], []
        for at, (suffix, order) in enumerate(directions.items(), layer * len(directions)):
            names = [f"{name}_l{layer}{suffix}" for name in NAMES]
            outputs, final[at], back = sweep(CELLS[cell], [weights[name] for name in names], inputs[order], state[at])
            halves.append(outputs[order])
            sweeps.append((at, order, names, back))
        inputs = np.hstack(halves)
        layers.append(sweeps)

    def backward(d_outputs, d_final, d_weights, window=None):
        """Adds to `d_weights`, and returns the gradients of the inputs and the state, and the norm at each step."""
        d_state, norms = np.zeros_like(state), np.zeros((len(inputs), len(state)))
        for sweeps in reversed(layers):
            d_halves, d_outputs = np.hsplit(d_outputs, len(sweeps)), 0
            for (at, order, names, back), d_half in zip(sweeps, d_halves, strict=True):
                totals = [d_weights[name] for name in names]
                d_inputs, d_state[at], norms[order, at] = back(d_half[order], d_final[at], totals, window)
                d_outputs = d_outputs + d_inputs[order]
        return d_outputs, d_state, norms

    return inputs, final, backward


def softmax(scores):
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis=-1, keepdims=True)


def attend(queries, memory):
    return softmax(queries @ memory.T) @ memory


def output_loss(weights, inputs, targets):
    """The summed cross-entropy of a linear layer whose last row is its bias, and the gradients of both arguments."""
    inputs = np.hstack([inputs, np.ones((len(inputs), 1))])
    probabilities, right = softmax(inputs @ weights), np.eye(weights.shape[1])[targets]
    d_scores = probabilities - right
    return -np.log(probabilities[right == 1]).sum(), inputs.T @ d_scores, d_scores @ weights[:-1].T


def sgd(weights, moments, gradient, step, rate=0.1, momentum=0.9):
    moments[0] = momentum * moments[0] + gradient
    weights -= rate * moments[0]


def adam(weights, moments, gradient, step, rate=0.001, betas=(0.9, 0.999), epsilon=1e-8):
    for moment, beta, power in zip(moments, betas, (1, 2), strict=True):
        moment[:] = beta * moment + (1 - beta) * gradient**power
    weights -= rate * moments[0] / (1 - betas[0] ** step) / (np.sqrt(moments[1] / (1 - betas[1] ** step)) + epsilon)
