"""The topics of a derivation in the order they are read, each with its general laws in plain text and in LaTeX.

The LaTeX keeps to what Matplotlib's mathtext can draw, because slides use it too.
"""

from typing import NamedTuple


class Law(NamedTuple):
    text: str
    latex: str


class Topic(NamedTuple):
    title: str
    note: str
    laws: tuple[Law, ...] = ()


TOPICS = {
    "coordinates": Topic(
        "Coordinates of the mechanism",
        "Each coordinate and its rate, with their values at the start. Along a body, d is the distance from its joint "
        "to its centre of mass, and l that to another joint. A fixed point is o, and a fixed angle gamma.",
    ),
    "frames": Topic(
        "Frames",
        "Each transform g = [[R, p], [0, 1]] maps a frame into its parent's. The world has z up. A body has x forward, "
        "y right and z down, with its origin at the centre of mass, from which every arm r is measured.",
    ),
    "velocities": Topic(
        "Body velocities",
        "Linear, then angular, in body axes.",
        (Law("V_b = vee(inverse(g) * dg/dt)", r"V_b = (g^{-1}\,\dot{g})^{\vee}"),),
    ),
    "inertias": Topic("Inertias", "About each centre of mass, in body axes. Equal moments of a jointed body are I_t."),
    "energy": Topic(
        "Energy and the Lagrangian",
        "The potential is that of gravity and of joints' springs. Spring supports are among the forces. H is the "
        "Hamiltonian, and P the momentum dL/dqdot of a planar coordinate.",
        (Law("T = sum(V_b' * G * V_b) / 2", r"T = \frac{1}{2}\sum V_b^{\mathsf{T}}\,G\,V_b"),),
    ),
    "constraints": Topic(
        "Constraints",
        "Each is the signed gap between a contact and a face. A rigid contact keeps it from becoming negative; a "
        "spring support pushes while it is. A joint's limit and a rope's slack are rigid gaps too. "
        "Obstacles are left out: the equations hold until one is struck.",
    ),
    "loads": Topic(
        "Forces",
        "The factor u times a command. C is a nozzle's commanded force and T the delivered one, in body axes. N is a "
        "support's load and S a fan's pull.",
    ),
    "air": Topic(
        "Aerodynamics",
        "U is the velocity through the air in body axes; at a wing, U_c is along its chord and U_n against its normal. "
        "As s goes from 0 to 1 past the stall, the coefficients go from those of attached flow to a flat plate's.",
        (
            Law("lift = rho * U**2 * S * C_L / 2", r"F_L = \frac{1}{2}\,\rho\,U^2 S\,C_L(\alpha)"),
            Law("drag = rho * U**2 * S * C_D / 2", r"F_D = \frac{1}{2}\,\rho\,U^2 S\,C_D(\alpha)"),
        ),
    ),
    "generalised": Topic(
        "Generalised forces",
        "The power of every force that is not in the potential, for a unit rate of each coordinate.",
        (
            Law(
                "Q = sum(F . dv/dqdot + M . dw/dqdot)",
                r"Q = \sum \mathbf{F}\cdot\frac{\partial \mathbf{v}}{\partial \dot{q}}"
                r" + \sum \mathbf{M}\cdot\frac{\partial \omega}{\partial \dot{q}}",
            ),
        ),
    ),
    "lagrange": Topic(
        "Euler-Lagrange equations",
        "For planar bodies, while no rigid contact touches.",
        (
            Law(
                "d/dt(dL/dqdot) - dL/dq = Q",
                r"\frac{d}{dt}\frac{\partial L}{\partial \dot{q}} - \frac{\partial L}{\partial q} = Q",
            ),
        ),
    ),
    "loops": Topic(
        "Loops and motors",
        "Each equation f = 0 holds at all times, and has a multiplier lambda. Redundant ones are left out.",
    ),
    "mechanism": Topic(
        "Lagrange's equations of the mechanism",
        "One for each coordinate, while no rigid contact or limit touches. Dry friction is written for a joint that "
        "slips. At rest it takes any value up to its size that holds the joint still.",
        (
            Law(
                "d/dt(dL/dqdot) - dL/dq = Q + sum(lambda * df/dq)",
                r"\frac{d}{dt}\frac{\partial L}{\partial \dot{q}} - \frac{\partial L}{\partial q}"
                r" = Q + \sum \lambda\,\frac{\partial f}{\partial q}",
            ),
        ),
    ),
    "mass": Topic(
        "Matrix form",
        "The same equations, numbered in the order of the coordinates. The rows of J are the gradients of any loops "
        "and motors, whose equations become J * qddot + b = 0.",
        (Law("M * qddot + h = Q + J' * lambda", r"M\,\ddot{q} + h = Q + J^{\mathsf{T}}\lambda"),),
    ),
    "elimination": Topic(
        "Elimination",
        "The matrix of those equations is factored as L * D * L'. Y and X are the steps of forward and backward "
        "substitution.",
    ),
    "sums": Topic("Force and moment sums", "Forces in world axes; moments about the centre of mass in body axes."),
    "newton": Topic(
        "Newton-Euler equations",
        "For bodies in 3D, while no rigid contact touches. The angular velocity is (p, q, r) in body axes.",
        (
            Law("m * dv/dt = F", r"m\,\dot{\mathbf{v}} = \sum \mathbf{F}_i + m\,\mathbf{g}"),
            Law(
                "I * dw/dt + cross(w, I * w) = M",
                r"I\,\dot{\omega} + \omega\times I\,\omega = \sum \mathbf{r}_i\times\mathbf{F}_i + \sum \tau_i",
            ),
        ),
    ),
    "attitude": Topic(
        "Body 3-2-1 rates", "Body rates from angle rates, and the inverse, which is singular at a pitch of 90 degrees."
    ),
    "accelerations": Topic("Accelerations", "The equations of motion, solved."),
    "impacts": Topic(
        "Impacts",
        "When one gap closes without friction, the momenta P jump along its gradient J and its rate is reversed in the "
        "ratio e. Positions do not change. With w = J * inverse(mass matrix) * J', the Hamiltonian changes as below: "
        "not at all for e = 1. A contact that stays closed adds a force along J to the equations of motion.",
        (
            Law("P(after) - P(before) = impulse * J", r"P^{+} - P^{-} = \lambda\,\nabla\Phi"),
            Law("Phidot(after) = -e * Phidot(before)", r"\dot{\Phi}^{+} = -e\,\dot{\Phi}^{-}"),
            Law(
                "H(after) - H(before) = -(1 - e**2) * Phidot**2 / (2*w)",
                r"H^{+} - H^{-} = -(1 - e^2)\,\frac{(\dot{\Phi}^{-})^2}{2\,w}",
            ),
        ),
    ),
}
