import type { Babel, ClassNode, Decorator, Member, Plugin, SyntaxNode } from './babel.js';

// Taken for a descriptor, the function would change nothing, and the decorator be dropped without a word.
const NOT_EXPERIMENTAL =
  'gave a function, as a standard decorator does, and the command runs only those of experimentalDecorators. ' +
  'Build first, and point --config at the built file.';

/**
 * Applies the decorators of fields and methods as tsc's `experimentalDecorators` does. Babel's own way refuses
 * decorated fields, and moves decorators above their class, which shifts every line in it.
 */
export function memberDecorators({ template, types }: Babel): Plugin {
  const membersOf = (source: string, parts: Record<string, unknown> = {}): Member[] =>
    (template.expression(`class { ${source} }`)(parts) as ClassNode).body.body;

  // Those made for parameters and for metadata hold code from further down.
  function keepAbove(anchor: SyntaxNode, decorators: readonly Decorator[]): void {
    for (const decorator of decorators) {
      const isAbove = decorator.loc && anchor.loc && decorator.loc.start.index < anchor.loc.start.index;
      if (!isAbove) types.removePropertiesDeep(decorator);
    }
  }

  function undecorated(member: Member, decorators: Decorator[], index: number): Member[] {
    keepAbove(member.key, decorators);
    const { computed, key: written, value } = member;
    const key = (): SyntaxNode =>
      !computed && written.name ? types.stringLiteral(written.name) : types.cloneNode(written, true, true);
    const isField = member.type === 'ClassProperty';
    const decorate = membersOf(
      `static #decorate${index} = () => ((decorators, target, key) => {
        const own = ${isField ? 'undefined' : 'globalThis.Object.getOwnPropertyDescriptor(target, key)'};
        const last = decorators.reduceRight((descriptor, each) => {
          const given = each(target, key, descriptor);
          // Without reflect-metadata, jiti's stand-in for it gives back the target.
          if (!given || given === target) return descriptor;
          if (typeof given !== 'function') return given;
          throw new globalThis.TypeError(%%refusal%%);
        }, own);
        if (last) globalThis.Object.defineProperty(target, key, last);
      })(%%decorators%%, ${member.static ? 'this' : 'this.prototype'}, %%key%%);`,
      {
        decorators: types.arrayExpression(decorators.map((each) => each.expression)),
        key: key(),
        refusal: types.stringLiteral(`The decorator of ${written.name ?? 'a member'} ${NOT_EXPERIMENTAL}`),
      },
    );
    if (!isField) return [...decorate, Object.assign(member, { decorators: null })];
    // A field is assigned and not defined, or it would hide an accessor that its decorator put on the prototype.
    const assign = `${member.static ? 'static' : ''} #assign${index} = (this[%%key%%] = %%value%%);`;
    return value ? [...decorate, ...membersOf(assign, { key: key(), value })] : decorate;
  }

  function rewrite({ node }: { node: ClassNode }): void {
    keepAbove(node.body, node.decorators ?? []);
    const calls = { instance: '', static: '' };
    const members = node.body.body.flatMap((member, index) => {
      if (!member.decorators?.length) return [member];
      calls[member.static ? 'static' : 'instance'] += `this.#decorate${index}();`;
      return undecorated(member, member.decorators, index);
    });
    const all = calls.instance + calls.static;
    if (all === '') return;
    // The parser wants each private name declared, so the block is taken from a class that has them.
    const declared = all.replace(/this\.(#\w+)\(\)/g, 'static $1');
    node.body.body = [...members, ...membersOf(`${declared} static { ${all} }`).slice(-1)];
  }

  return { visitor: { Program: { enter: (program) => program.traverse({ Class: rewrite }) } } };
}
