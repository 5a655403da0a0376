<!-- A waking gnome carries a lantern, and the lantern carries one of each weapon. Their numbers are in upgrades.csv. -->
<library>
  <sound name="pop" wave="triangle" pitch="520" slide="12" seconds="0.05" volume="0.25" vary="2"/>
  <sound name="boom" wave="noise" pitch="220" slide="-22" seconds="0.45" volume="0.5" vary="2"/>
  <sound name="shake" wave="noise" pitch="5000 0 4200" seconds="0.16" volume="0.15"/>
  <sound name="zap" wave="saw" pitch="1400 500 1100" slide="-12" seconds="0.18" volume="0.2" vary="2"/>
  <sound name="motor" wave="saw" pitch="62" sustain="true" volume="0.25" range="400"/>
  <particles name="fire" life="0.25 0.55" speed="10 60" damping="3" gravity="0 -90" size="12 8 2" size_variety="0.5"
             color="#fff7b8 #ffd84a #f5782e #c22f3c #3c2a40"/>
  <particles name="grain" life="0.3 0.5" speed="0 20" gravity="0 50" shape="square" size="2 1" color="white white"/>
  <particles name="clippings" life="0.3 0.6" speed="30 90" spread="120" gravity="0 260" shape="square" size="2" color="#86d44e #3f9b42"/>

  <template name="lantern">
    <on event="start"><emit event="upgraded"/></on>
    <light radius="190" color="#ffd9a0" intensity="0.9" shadows="false"/>
    <entity extends="pea_shooter"/><entity extends="hive"/><entity extends="chilli_plant"/>
    <entity extends="salt_shaker"/><entity extends="storm_jar"/><entity extends="shed"/>
  </template>

  <template name="weapon">
    <var name="upgrade" type="text"/><var name="gnome" value="{parent.parent}"/><var name="rank" value="0"/><var name="damage" value="0"/>
    <on event="upgraded">
      <set name="self.rank" to="game.ranks[self.gnome.seat][self.upgrade]"/>
      <set name="self.damage" to="self.gnome.power[self.upgrade] * (1 + self.gnome.power.compost)"/>
    </on>
    <on id="reload" event="timer" every="{game.upgrades[self.upgrade].every / (1 + self.gnome.power.tea)}" if="self.rank and count('pest')">
      <emit event="fire" target="self"/>
    </on>
  </template>
  <routine name="hurt">
    <var name="pests" type="list"/><var name="damage" value="{self.damage}"/>
    <emit event="hurt" target="{pests}"><var name="amount" value="{damage}"/></emit>
  </routine>
  <!-- Hurts each pest that it touches. -->
  <template name="harmful" layer="air">
    <var name="damage" value="0"/><sprite image="things.png" grid="16 16"/><collider circle="3" sensor="true"/>
    <on event="collide" with="pest"><call routine="hurt" pests="{[other]}"/></on>
  </template>
  <template name="ring" layer="air">
    <var name="radius" value="0"/><shape circle="4" fill="none" stroke="white"/><lifetime seconds="0.3"/>
    <on event="start"><tween name="self.shape.circle" to="self.radius" seconds="0.25" ease="out_cubic"/></on>
  </template>

  <template name="pea_shooter" extends="weapon">
    <var name="upgrade" value="peas"/>
    <on event="fire">
      <!-- The queen is worth aiming at, however many are nearer. -->
      <let name="aim" to="direction(self, (within(self.world_x, self.world_y, 150, 'giant') + [nearest('pest')])[0])"/><play sound="pop"/>
      <repeat count="{self.rank}" as="i">
        <let name="way" to="aim + (i - self.rank // 2) * 8"/>
        <spawn extends="pea" x="{self.world_x}" y="{self.world_y}" vx="{cos(way) * 260}" vy="{sin(way) * 260}"><var name="damage" value="{self.damage}"/></spawn>
      </repeat>
    </on>
  </template>
  <template name="pea" extends="harmful">
    <var name="hits" value="2"/><sprite frame="14"/><lifetime seconds="0.8"/>
    <on event="collide" with="pest"><add name="self.hits" by="-1"/><destroy if="self.hits == 0"/></on>
  </template>

  <template name="hive" extends="weapon">
    <var name="upgrade" value="bees"/><on id="reload" remove="true"/>
    <on event="upgraded" if="self.rank">
      <repeat count="{self.rank + 1 - len(self.children)}"><spawn extends="bee" parent="self"><var name="place" value="{len(self.children)}"/></spawn></repeat>
      <each of="{self.children}" as="bee"><set name="bee.damage" to="self.damage"/></each>
    </on>
  </template>
  <template name="bee" extends="harmful">
    <var name="place" value="0"/><collider circle="5"/><animation clip="fly"><clip name="fly" frames="16 17" fps="20"/></animation>
    <on event="tick">
      <let name="turn" to="time * 190 + self.place * 360 / (parent.rank + 1)"/>
      <set name="self.x" to="cos(turn) * 36"/><set name="self.y" to="sin(turn) * 32"/><set name="self.flip_x" to="self.y gt 0"/>
    </on>
  </template>

  <template name="chilli_plant" extends="weapon">
    <var name="upgrade" value="chilli"/>
    <on event="fire">
      <let name="way" to="direction(self, nearest('pest')) + random(-20, 20)"/><let name="far" to="clamp(distance(self, nearest('pest')) + 20, 50, 130)"/>
      <spawn extends="chilli" x="{self.world_x}" y="{self.world_y}" vx="{cos(way) * far / 0.6}" vy="{sin(way) * far / 0.6}">
        <var name="damage" value="{self.damage}"/><var name="radius" value="{22 + self.rank * 4}"/>
      </spawn>
    </on>
  </template>
  <template name="chilli" layer="air">
    <var name="damage" value="0"/><var name="radius" value="0"/>
    <entity name="pod" spin="700"><sprite image="things.png" grid="16 16" frame="2"/></entity>
    <on event="start">
      <tween name="pod.y" to="-36" seconds="0.3" ease="out" pingpong="true"/><wait seconds="0.6"/>
      <call routine="blast" radius="{self.radius}" damage="{self.damage}"/><destroy/>
    </on>
  </template>
  <template name="scorch"><sprite image="scorch.png"/></template>
  <routine name="blast">
    <var name="radius" type="number"/><var name="damage" type="number"/>
    <call routine="hurt" pests="{within(self.x, self.y, radius, 'pest')}" damage="{damage}"/>
    <paint into="marks" template="scorch" scale="{radius / 34}"/>
    <burst particles="fire" count="{radius * 2}" circle="{radius * 0.7}" layer="air"/><play sound="boom"/>
    <spawn extends="ring" x="{self.x}" y="{self.y}"><var name="radius" value="{radius + 4}"/><shape stroke="#ffd84a"/></spawn>
    <let name="gnome" to="nearest('gnome')"/><set name="gnome.camera.shake" to="2" if="gnome"/>
  </routine>

  <template name="salt_shaker" extends="weapon">
    <var name="upgrade" value="salt"/>
    <on event="fire">
      <let name="radius" to="30 + self.rank * 5"/><let name="pests" to="within(self.world_x, self.world_y, radius, 'pest')"/>
      <emit event="salted" target="{pests}"/><call routine="hurt" pests="{pests}"/>
      <spawn extends="ring" parent="self"><var name="radius" value="{radius}"/><shape fill="#ffffff20"/></spawn>
      <burst particles="grain" count="{radius * 2}" circle="{radius}" layer="air"/><play sound="shake"/>
    </on>
  </template>

  <template name="storm_jar" extends="weapon">
    <var name="upgrade" value="storm"/>
    <on event="fire" if="distance(self, nearest('pest')) lt 140">
      <let name="struck" to="[nearest('pest')]"/>
      <repeat count="{1 + self.rank * 2}">
        <let name="near" to="[pest for pest in within(struck[-1].x, struck[-1].y, 44, 'pest') if pest not in struck]"/>
        <add name="struck" by="[choice(near)]" if="near"/>
      </repeat>
      <let name="sky" to="[[struck[0].x + random(-12, 12), struck[0].y - 30 * i] for i in reversed(range(1, 9))]"/>
      <spawn extends="bolt"><line points="{sky + [[pest.x, pest.y - 3] for pest in struck]}"/></spawn>
      <call routine="hurt" pests="{struck}"/><play sound="zap"/>
    </on>
  </template>
  <template name="bolt" layer="air">
    <line width="3" color="white" join="miter"/><lifetime seconds="0.25"/>
    <on event="start"><tween name="self.line.color" to="'#5fb0f540'" seconds="0.25" ease="in"/></on>
  </template>

  <template name="shed" extends="weapon">
    <var name="upgrade" value="mower"/>
    <on event="fire">
      <let name="way" to="self.gnome.heading"/>
      <spawn extends="mower" x="{self.world_x}" y="{self.world_y}" vx="{cos(way) * 150}" vy="{sin(way) * 150}" flip_x="{cos(way) lt 0}">
        <var name="damage" value="{self.damage}"/><lifetime seconds="{0.7 + self.rank * 0.2}"/>
      </spawn>
    </on>
  </template>
  <template name="mower" extends="harmful">
    <sprite image="mower.png" grid="36 28" anchor="0.6 0.65"/><animation fps="16"/><collider circle="14"/>
    <emitter particles="clippings" rate="90"/><audio sound="motor" fade="0.2"/>
    <on event="timer" every="0.05"><paint into="marks" template="mown"/></on>
  </template>
  <template name="mown"><shape circle="12" fill="#4f9a58"/></template>
</library>
