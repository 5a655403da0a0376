<!-- A horde among 24 turned walls. `n` foes of one `kind` close in on the hero. -->
<game size="1280 720">
  <var name="n" value="2000"/>
  <var name="kind" value="'circles'"/>
  <template name="foe"><shape circle="7" fill="tomato"/><collider/></template>
  <template name="circles" extends="foe"><mover/><follow target="hero" speed="45"/></template>
  <template name="boxes" extends="circles"><shape box="12 12"/></template>
  <template name="navigators" extends="foe"><mover/><navigator chase="hero" speed="45"/></template>
  <template name="topdown" extends="foe">
    <topdown speed="45"/>
    <on event="tick">
      <let name="far" to="max(distance(self, hero), 1)"/>
      <set name="self.topdown.move_x" to="(hero.x - self.x) / far"/>
      <set name="self.topdown.move_y" to="(hero.y - self.y) / far"/>
    </on>
  </template>
  <scene name="main">
    <entity name="hero" x="640" y="360"/>
    <repeat count="24" as="i">
      <entity x="{140 + i % 6 * 200}" y="{60 + i // 6 * 200}" angle="{i * 50}"><terrain box="90 12"/></entity>
    </repeat>
    <on event="start">
      <repeat count="{game.n}" as="i">
        <let name="x" to="640 + cos((i + 1) * 137.5) * (30 + sqrt(i + 1) * 10)"/>
        <let name="y" to="360 + sin((i + 1) * 137.5) * (30 + sqrt(i + 1) * 10)"/>
        <if that="game.kind == 'circles'"><spawn extends="circles" x="{x}" y="{y}"/></if>
        <if that="game.kind == 'boxes'"><spawn extends="boxes" x="{x}" y="{y}"/></if>
        <if that="game.kind == 'topdown'"><spawn extends="topdown" x="{x}" y="{y}"/></if>
        <if that="game.kind == 'navigators'"><spawn extends="navigators" x="{x}" y="{y}"/></if>
      </repeat>
    </on>
  </scene>
</game>
