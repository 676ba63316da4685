// Triangle meshes, and the solids that robots and markers are made of.

/** Numbers in a vertex: position, normal and colour. */
const VERTEX_SIZE = 9;
const WHITE = [1, 1, 1];

class Mesh {
  vertices = [];
  indices = [];

  /** Adds a vertex and returns its index. */
  vertex(position, normal, colour) {
    return this.vertices.push(...position, ...normal, ...colour) / VERTEX_SIZE - 1;
  }

  /** Corners run anticlockwise as seen from outside. */
  quad(a, b, c, d) {
    this.indices.push(a, b, c, a, c, d);
  }

  /** Adds a solid: rings of [position, normal], from bottom to top, each anticlockwise about z. */
  solid(rings, toMesh = IDENTITY, colour = WHITE) {
    const ids = rings.map((ring) =>
      ring.map(([position, normal]) => this.vertex(transform(toMesh, position), rotate(toMesh, normal), colour)),
    );
    for (let row = 1; row < ids.length; row++) {
      const [below, above] = [ids[row - 1], ids[row]];
      below.forEach((_, i) => {
        const next = (i + 1) % below.length;
        this.quad(below[i], below[next], above[next], above[i]);
      });
    }
    return this;
  }
}

/**
 * A box of half-size `half` whose edges are rounded by `radius`; spheres and capsules are its limits.
 * Its section is scaled by `taper` at the top, and by 1 at the bottom.
 */
function roundedBox(half, radius, taper = 1, arcSteps = 7) {
  const core = half.map((side) => Math.max(side - radius, 0));
  const arc = range(arcSteps + 1).map((i) => ((i / arcSteps) * Math.PI) / 2);
  const quadrants = [[1, 1], [-1, 1], [-1, -1], [1, -1]];
  const ring = (pitch, zSign) =>
    quadrants.flatMap(([xSign, ySign], quadrant) =>
      arc.map((angle) => {
        const yaw = angle + (quadrant * Math.PI) / 2;
        const normal = [Math.cos(yaw) * Math.cos(pitch), Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch)];
        const [x, y, z] = add(scale(normal, radius), [xSign * core[0], ySign * core[1], zSign * core[2]]);
        const section = zSign > 0 ? taper : 1;
        return [[x * section, y * section, z], normal];
      }),
    );
  const rings = [...arc.map((angle) => ring(angle - Math.PI / 2, -1)), ...arc.map((angle) => ring(angle, 1))];
  const cap = (rim) => rim.map(([position, normal]) => [[0, 0, position[2]], normal]);
  return [cap(rings[0]), ...rings, cap(rings.at(-1))];
}

/** Turns a profile of [radius, z, normal's radial part, normal's z part] about the z axis. */
function lathe(profile, steps = 28) {
  return profile.map(([radius, z, outward, upward]) =>
    range(steps).map((i) => {
      const [x, y] = [Math.cos((2 * Math.PI * i) / steps), Math.sin((2 * Math.PI * i) / steps)];
      return [[x * radius, y * radius, z], [x * outward, y * outward, upward]];
    }),
  );
}

function cylinder(radius, halfLength, bevel = 0, steps) {
  const [flat, side] = [radius - bevel, halfLength - bevel];
  const profile = [
    [0, -halfLength, 0, -1], [flat, -halfLength, 0, -1], [radius, -side, 1, 0],
    [radius, side, 1, 0], [flat, halfLength, 0, 1], [0, halfLength, 0, 1],
  ];
  return lathe(profile, steps);
}

/** One mesh for each link that has shapes, as [link, mesh]. */
function robotMeshes(shapes) {
  const meshes = new Map();
  for (const { link, pose, solid, colour } of shapes) {
    const rings =
      solid.kind === "cylinder"
        ? cylinder(solid.radius, solid.half_length, 0.15 * Math.min(solid.radius, solid.half_length))
        : roundedBox(solid.half_size, solid.radius, solid.taper);
    if (!meshes.has(link)) meshes.set(link, new Mesh());
    meshes.get(link).solid(rings, fromPose(pose), colour);
  }
  return [...meshes];
}

/** Unit solids, which a draw scales and tints. */
function markerMeshes() {
  const tube = range(9).map((i) => [Math.cos((i * Math.PI) / 4), Math.sin((i * Math.PI) / 4)]);
  const solids = {
    ball: roundedBox([1, 1, 1], 1, 1, 4),
    rod: cylinder(1, 1, 0, 8),
    cone: lathe([[0, -1, 0, -1], [1, -1, 0, -1], [1, -1, 0.9, 0.45], [0, 1, 0.9, 0.45]], 16),
    ring: lathe(tube.map(([x, z]) => [1 + 0.06 * x, 0.06 * z, x, z])),
    plate: roundedBox([1, 1, 1], 0.3, 1, 3),
    disc: lathe([[1, 0, 0, 1], [0, 0, 0, 1]]),
  };
  return Object.entries(solids).map(([name, rings]) => [name, new Mesh().solid(rings)]);
}
