<!-- The pests. Each is solid, walks at the nearest lantern, and hears `hurt`. -->
<library>
  <sound name="squish" wave="noise" pitch="700" slide="-20" seconds="0.07" volume="0.16" vary="4" range="500"/>
  <sound name="snort" wave="saw" pitch="70" slide="10" seconds="0.5" volume="0.4" range="500"/>
  <sound name="spit" wave="square" pitch="200" slide="-14" seconds="0.25" volume="0.3"/>
  <sound name="royal" file="queen.ogg" volume="0.55"/>
  <particles name="goo" life="0.2 0.45" speed="30 90" spread="150" gravity="0 320" shape="square" size="2" color="white white"/>
  <group name="fliers" ignores="walkers"/><group name="walkers"/>

  <template name="number" layer="air" z="1" vy="-36">
    <text size="10" stroke="#1a1226" stroke_width="1"/><lifetime seconds="0.45"/>
  </template>
  <template name="splat"><sprite image="splat.png" grid="20 14" frame="{randint(0, 3)}" opacity="0.5"/></template>

  <template name="pest">
    <var name="hp" value="{10 * scene.wave.toughness}"/><var name="bite" value="2"/><var name="speed" value="24"/>
    <var name="slime" value="#9fb83c"/>
    <sprite anchor="0.5 0.7"/><animation fps="7" time="{random()}"/>
    <collider circle="5" group="walkers"/><mover/><follow target="lantern" speed="{self.speed}"/><face flip="true"/>
    <on event="hurt">
      <let name="damage" to="round(event.amount * random(0.85, 1.15))"/><add name="self.hp" by="-damage"/>
      <spawn extends="number" x="{self.x}" y="{self.y - 10}"><text value="{damage}" fill="{'#ffd84a' if damage ge 40 else 'white'}"/></spawn>
      <if that="self.hp gt 0">
        <set name="self.sprite.silhouette" to="'white'"/><tween name="self.sprite.silhouette" to="'none'" seconds="0.2"/>
        <else><destroy/></else>
      </if>
    </on>
    <on id="slow" event="salted"><set name="self.follow.speed" to="self.speed / 3"/><tween name="self.follow.speed" to="self.speed" seconds="1" ease="in"/></on>
    <on event="destroy">
      <add name="game.squashed" by="1"/><play sound="squish"/>
      <burst particles="goo" count="6" tint="{self.slime}" layer="air"/>
      <paint into="marks" template="splat" tint="{self.slime}" if="random() lt 1 / scene.wave.toughness"/>
    </on>
    <on id="loot" event="destroy" if="not game.won">
      <spawn extends="dew" x="{self.x}" y="{self.y}" if="random() lt 1 / scene.wave.toughness ** 2"/>
      <spawn extends="berry" x="{self.x}" y="{self.y}" if="random() lt 0.002"/>
    </on>
  </template>

  <template name="slug" extends="pest"><sprite image="slug.png" grid="16 16"/></template>
  <template name="ant" extends="pest">
    <var name="hp" value="{base * 0.6}"/><var name="speed" value="44"/><var name="bite" value="1"/><var name="slime" value="#b0563c"/>
    <sprite image="ant.png" grid="16 16"/><animation fps="14"/><collider circle="4"/>
  </template>
  <template name="snail" extends="pest">
    <var name="hp" value="{base * 4}"/><var name="speed" value="18"/><var name="bite" value="4"/><var name="slime" value="#8a62c8"/>
    <sprite image="snail.png" grid="22 20"/><animation fps="4"/><collider circle="7"/>
  </template>
  <template name="moth" extends="pest" z="1">
    <var name="hp" value="{base * 0.8}"/><var name="speed" value="52"/><var name="slime" value="#9cc4dc"/>
    <sprite image="moth.png" grid="18 22" anchor="0.5 0.6"/><animation fps="14"/><collider group="fliers"/>
  </template>

  <!-- A beetle or the queen wades through the small pests. -->
  <template name="giant" extends="pest" z="1">
    <var name="bite" value="10"/><collider group="fliers"/><on id="slow" remove="true"/>
    <on id="loot" event="destroy">
      <repeat count="5" as="i">
        <spawn extends="dew" x="{self.x + cos(i * 72) * 16}" y="{self.y + sin(i * 72) * 16}"><var name="worth" value="4"/></spawn>
      </repeat>
      <spawn extends="{choice(['berry', 'clover'])}" x="{self.x}" y="{self.y}"/>
      <burst particles="sparkle" count="60" tint="#ffd84a" layer="air"/><play sound="crack"/><emit event="big_moment"/>
    </on>
  </template>
  <template name="beetle" extends="giant">
    <var name="hp" value="{base * 26}"/><var name="speed" value="34"/><var name="slime" value="#38b8a8"/>
    <sprite image="beetle.png" grid="40 30"/><collider circle="11"/>
    <!-- It glows, and then charges at where its prey was standing. -->
    <on event="timer" every="4" if="distance(self, nearest('gnome')) lt 170">
      <let name="way" to="direction(self, nearest('gnome'))"/>
      <set name="self.follow.speed" to="0"/><tween name="self.sprite.tint" to="'#ff4040'" seconds="0.6"/><play sound="snort"/><wait seconds="0.7"/>
      <set name="self.follow.target" to="none"/><set name="self.vx" to="cos(way) * 190"/><set name="self.vy" to="sin(way) * 190"/><wait seconds="0.8"/>
      <set name="self.follow.target" to="'lantern'"/><set name="self.follow.speed" to="self.speed"/><set name="self.sprite.tint" to="'white'"/>
    </on>
  </template>

  <template name="queen" extends="giant">
    <var name="hp" value="{3000 * (1 + game.players) / scene.pace}"/><var name="full" value="{self.hp}"/>
    <var name="speed" value="30"/><var name="slime" value="#f07fb0"/>
    <sprite image="queen.png" grid="84 76" anchor="0.55 0.75" emissive="true"/><animation fps="5"/><collider circle="22"/>
    <light radius="150" color="#ff70c0" shadows="false"/>
    <on event="start">
      <music sound="royal" fade="1"/><emit event="big_moment"/><burst particles="goo" count="200" circle="36" tint="{self.slime}" layer="air"/>
      <each of="gnome" as="gnome"><set name="gnome.camera.shake" to="10"/></each>
      <spawn extends="queen_bar"><var name="queen" value="{self}"/></spawn>
    </on>
    <on event="timer" every="0.15"><paint into="marks" template="splat" y="{self.y + random(0, 10)}" scale="2" tint="#c2458c"/></on>
    <on event="timer" every="{1.6 + 1.4 * self.hp / self.full}">
      <let name="first" to="random(0, 30)"/><play sound="spit"/>
      <repeat count="12" as="i">
        <spawn extends="spittle" x="{self.x}" y="{self.y - 10}" vx="{cos(first + i * 30) * 70}" vy="{sin(first + i * 30) * 70}"/>
      </repeat>
    </on>
    <on event="destroy">
      <repeat count="30"><paint into="marks" template="splat" x="{self.x + random(-45, 45)}" y="{self.y + random(-28, 28)}" tint="{self.slime}"/></repeat>
      <destroy target="spittle"/><emit event="dawn"/>
    </on>
  </template>
  <template name="spittle" layer="air" z="2">
    <sprite image="things.png" grid="16 16" frame="15"/><collider circle="4" sensor="true"/><lifetime seconds="4"/>
    <on event="collide" with="gnome"><emit event="bitten" target="other"><var name="amount" value="12"/></emit><destroy/></on>
  </template>
</library>
