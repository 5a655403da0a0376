<!-- Slugfest: one or two garden gnomes hold the lawn until dawn, against 2,000 pests and their queen. -->
<game title="Slugfest" size="640 360" pixel_art="true" background="#1a1226" start="title"
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="../schemas/game.xsd">
  <include library="interface"/><include library="pause"/>
  <include file="slugfest/garden.xml"/><include file="slugfest/pests.xml"/><include file="slugfest/weapons.xml"/>
  <include file="slugfest/menus.xml"/><include file="slugfest/tests.xml"/>

  <var name="upgrades" file="slugfest/upgrades.csv" key="id"/>
  <var name="waves" file="slugfest/waves.csv"/>
  <var name="players" value="1" persist="true"/><var name="short" value="false" persist="true"/><var name="best" value="0" persist="true"/>
  <!-- The overlays need these, so they belong to the game. `ranks` has a table for each player. -->
  <var name="ranks" value="{[[id: 1 if id == 'peas' else 0 for id in game.upgrades] for seat in range(2)]}"/>
  <var name="level" value="1"/><var name="squashed" value="0"/><var name="won" value="false"/>
  <var name="colors" value="['#ff7a66', '#6fc0ff']"/>

  <axis name="across1" label="Red" negative="a" positive="d" pad="leftx dpadx" player="1"/>
  <axis name="down1" label="Red" negative="w" positive="s" pad="lefty dpady" player="1"/>
  <control name="choose1" label="Red chooses" keys="space" pad="a" player="1"/>
  <axis name="across2" label="Blue" negative="left" positive="right" pad="leftx dpadx" player="2"/>
  <axis name="down2" label="Blue" negative="up" positive="down" pad="lefty dpady" player="2"/>
  <control name="choose2" label="Blue chooses" keys="enter" pad="a" player="2"/>

  <layer name="lawn"/>
  <layer name="loot" lit="false"/>
  <layer name="main" sort="y"/>
  <layer name="air" lit="false"/>
  <layer name="red_hud" space="screen" camera="red"/>
  <layer name="blue_hud" space="screen" camera="blue"/>

  <sound name="ouch" wave="square" pitch="E3" slide="-9" seconds="0.14" volume="0.35" vary="1"/>
  <sound name="drip" pitch="E6" slide="5" seconds="0.05" volume="0.2" vary="2"/>
  <sound name="treat" wave="triangle" pitch="D5 A5 D6" seconds="0.25" volume="0.5"/>
  <sound name="horn" wave="saw" pitch="D3 D3 A3" seconds="0.7" volume="0.3"/>
  <sound name="crack" wave="noise" pitch="500" slide="-30" seconds="0.6" volume="0.6"/>
  <sound name="swarm" file="slugfest/swarm.ogg"/>
  <sound name="night" file="slugfest/night.ogg" volume="0.5"/>
  <particles name="sparkle" life="0.4 0.8" speed="30 110" damping="4" gravity="0 -60" shape="square" size="3 1" color="white white"/>

  <!-- A player's input. Someone who plays alone can use either set of keys. -->
  <template name="player">
    <var name="seat" value="0"/><var name="across" value="0"/><var name="down" value="0"/>
    <var name="inputs" value="{['1', '2'] if game.players == 1 else [text(self.seat + 1)]}"/>
    <on event="tick">
      <set name="self.across" to="clamp(sum([axis('across' + n) for n in self.inputs]), -1, 1)"/>
      <set name="self.down" to="clamp(sum([axis('down' + n) for n in self.inputs]), -1, 1)"/>
    </on>
  </template>

  <template name="gnome" extends="player" x="{self.seat * 40 - 20}" z="2">
    <var name="hp" value="100"/><var name="full" value="100"/><var name="heading" value="0"/>
    <var name="power" value="[:]"/>
    <collider circle="5"/><topdown/><confine bounds="-724 -490 724 520"/>
    <camera smoothing="0.12" bounds="-768 -576 768 576" viewport="{[self.seat * 321, 0, 640 if game.players == 1 else 319, 360]}"/>
    <entity name="body" extends="gnome_body"><var name="seat" value="{parent.seat}"/></entity>
    <!-- Above the damage numbers, so that a player never loses their gnome. -->
    <entity layer="air" y="-23" z="3"><shape points="-5,-4 5,-4 0,3" fill="{game.colors[parent.seat]}" stroke="#1a1226"/></entity>
    <on event="start"><call routine="take_upgrades"/></on>
    <on event="resume"><call routine="take_upgrades"/></on>
    <on event="lucky"><emit event="attracted" target="dew"/></on>

    <state name="awake">
      <on event="enter"><spawn name="lantern" extends="lantern" parent="self"/></on>
      <on event="tick">
        <set name="self.topdown.move_x" to="self.across"/><set name="self.topdown.move_y" to="self.down"/>
        <set name="self.heading" to="atan2(self.down, self.across)" if="self.across or self.down"/>
        <set name="body.flip_x" to="self.across lt 0" if="self.across"/>
        <set name="body.animation.clip" to="'walk' if self.across or self.down else 'idle'"/>
      </on>
      <on event="timer" every="0.15">
        <emit event="attracted" target="{[loot for loot in all('loot') if distance(self, loot) lt 34 + self.power.can]}"/>
      </on>
      <on event="timer" every="0.3">
        <let name="bites" to="sum([pest.bite for pest in within(self.x, self.y, 7, 'pest')])"/>
        <emit event="bitten" target="self" if="bites"><var name="amount" value="{min(bites, 12)}"/></emit>
      </on>
      <on event="bitten" if="not game.won">
        <set name="self.hp" to="max(0, self.hp - event.amount)"/><set name="self.camera.shake" to="3"/><play sound="ouch"/>
        <set name="body.sprite.silhouette" to="'#ff3040'"/><tween name="body.sprite.silhouette" to="'none'" seconds="0.25"/>
        <spawn extends="number" x="{self.x}" y="{self.y - 20}" z="2"><text value="-{event.amount}" fill="#ff5a5a"/></spawn>
        <become state="stone" if="self.hp == 0"/>
      </on>
      <on event="exit"><destroy target="{[child for child in self.children if matches(child, 'lantern')]}"/></on>
    </state>

    <!-- A beaten gnome is an ornament again, and wakes if the other one holds out. -->
    <state name="stone">
      <on event="enter">
        <set name="self.topdown.move_x" to="0"/><set name="self.topdown.move_y" to="0"/><set name="body.animation.clip" to="'still'"/>
        <tween name="body.sprite.silhouette" to="'#8a90a8c8'" seconds="0.3"/><play sound="crack"/><emit event="big_moment"/>
      </on>
      <on event="timer" after="12" if="count('lantern')">
        <set name="self.hp" to="self.full / 2"/><tween name="body.sprite.silhouette" to="'none'" seconds="0.3"/>
        <play sound="treat"/><call routine="blast" radius="60" damage="100"/><become state="awake"/>
      </on>
    </state>
  </template>
  <template name="gnome_body">
    <var name="seat" value="0"/>
    <sprite image="slugfest/gnome.png" grid="16 22" anchor="0.5 0.8" emissive="true"
            swap="{'#f0584a=#5fb0f5 #c22f3c=#3569d4 #ffa58a=#d4f4ff #3f9b42=#e0a028 #1f5c3a=#a8641c' if self.seat else ''}"/>
    <animation clip="idle"><clip name="idle" frames="0 1" fps="3"/><clip name="walk" frames="2-5" fps="12"/><clip name="still" frames="0"/></animation>
  </template>
  <routine name="take_upgrades">
    <each of="{game.upgrades}" as="id">
      <let name="rank" to="game.ranks[self.seat][id]"/><let name="upgrade" to="game.upgrades[id]"/>
      <set name="self.power[id]" to="upgrade.power + upgrade.growth * (rank - 1) if rank else 0"/>
    </each>
    <set name="self.topdown.speed" to="72 * (1 + self.power.boots)"/>
    <if that="self.full lt 100 + self.power.jam">
      <set name="self.full" to="100 + self.power.jam"/><set name="self.hp" to="self.full" if="self.hp"/>
    </if>
    <emit event="upgraded"/>
  </routine>

  <!-- Loot lies still until a gnome is near, and then flies to it. -->
  <template name="loot" layer="loot">
    <sprite image="slugfest/things.png" grid="16 16"/><follow target="none" speed="190"/>
    <on event="attracted" if="not self.follow.target">
      <set name="self.follow.target" to="other"/><wait until="distance(self, other) lt 6"/>
      <emit event="gathered" target="self"><var name="gnome" value="{other}"/></emit>
    </on>
  </template>
  <template name="dew" extends="loot">
    <var name="worth" value="1"/><sprite frame="{12 if self.worth == 1 else 13}"/><lifetime seconds="40"/>
    <on event="gathered"><add name="scene.dew" by="self.worth * scene.pace"/><play sound="drip" speed="{1 + min(scene.dew / scene.needed, 1) / 2}"/><destroy/></on>
  </template>
  <template name="berry" extends="loot" z="1">
    <sprite frame="7"/>
    <on event="gathered">
      <let name="gnome" to="event.gnome"/><set name="gnome.hp" to="min(gnome.hp + 25, gnome.full)" if="gnome.hp"/>
      <play sound="treat"/><burst particles="sparkle" tint="#ff9aa8" layer="air"/><destroy/>
    </on>
  </template>
  <template name="clover" extends="loot" z="1">
    <sprite frame="11"/>
    <on event="gathered">
      <emit event="lucky" target="{event.gnome}"/>
      <play sound="treat" speed="1.5"/><burst particles="sparkle" tint="#dcff9a" layer="air"/><destroy/>
    </on>
  </template>

  <template name="sunrise" layer="air"><shape circle="1" fill="none" stroke="#fff7b8" stroke_width="6"/></template>

  <scene name="night" ambient="#f0c8b8">
    <!-- `clock` is the time in waves.csv. A short night runs through it at twice the pace. -->
    <var name="pace" value="{2 if game.short else 1}"/><var name="clock" value="0"/><var name="wave" value="{game.waves[0]}"/>
    <var name="hour" value="8"/><var name="pests" value="0"/>
    <var name="dew" value="0"/><var name="needed" value="{5 * game.players}"/><var name="due" value="0"/>
    <entity extends="garden"/>
    <entity name="marks" layer="lawn" z="1"><render_texture size="1536 1152" opacity="0.8"/></entity>
    <entity name="danger"><audio sound="swarm" volume="0"/></entity>
    <entity extends="night_hud"/>

    <on event="start">
      <repeat count="{game.players}" as="seat">
        <spawn extends="gnome" name="red" if="seat == 0"/>
        <spawn extends="gnome" name="blue" if="seat == 1"><var name="seat" value="1"/></spawn>
        <spawn extends="player_hud" layer="{['red_hud', 'blue_hud'][seat]}"><var name="gnome" value="{all('gnome')[seat]}"/></spawn>
      </repeat>
      <music sound="night" fade="1"/><tween name="scene.ambient" to="'#7078c0'" seconds="{70 / scene.pace}"/>
    </on>
    <on event="tick"><add name="scene.clock" by="dt * scene.pace"/></on>
    <on event="timer" every="{20 / scene.pace}" if="scene.hour not in [5, 6]"><set name="scene.hour" to="scene.hour % 12 + 1"/></on>

    <on id="waves" event="start">
      <each of="{game.waves}" as="wave">
        <wait until="scene.clock ge wave.at"/>
        <set name="scene.wave" to="wave"/><play sound="horn"/><emit event="news"><var name="words" value="{wave.news}"/></emit>
        <repeat count="{wave.beetles * game.players}"><call routine="send" kind="beetle"/></repeat>
      </each>
      <call routine="send" kind="queen" far="150"/>
    </on>
    <on id="horde" event="tick" if="count('pest') lt scene.wave.most and not game.won">
      <add name="scene.due" by="scene.wave.rate * dt * scene.pace * (1 + game.players) / 2"/>
      <repeat count="{floor(scene.due)}"><call routine="send" kind="{choice(split(scene.wave.pests))}"/></repeat>
      <set name="scene.due" to="scene.due % 1"/>
    </on>

    <!-- The swarm is louder and shriller as more of it closes in. -->
    <on event="timer" every="0.5">
      <set name="scene.pests" to="count('pest')"/>
      <let name="near" to="min(sum([len(within(gnome.x, gnome.y, 90, 'pest')) for gnome in all('gnome')]) / 150, 1)"/>
      <tween name="danger.audio.volume" to="near * 0.8" seconds="0.5"/><tween name="danger.audio.speed" to="0.8 + near / 2" seconds="0.5"/>
    </on>

    <on event="tick" if="scene.dew ge scene.needed and count('lantern') and not game.won">
      <add name="scene.dew" by="-scene.needed"/><add name="game.level" by="1"/>
      <set name="scene.needed" to="round((2 + game.level * 2 + game.level ** 2 * 0.55) * game.players)"/>
      <push scene="level_up"/>
    </on>

    <on event="big_moment">
      <set name="scene.time_scale" to="0.15"/><wait seconds="0.5"/><tween name="scene.time_scale" to="1" seconds="0.7" ease="in"/>
    </on>
    <on event="dawn">
      <set name="game.won" to="true"/><set name="scene.hour" to="6"/><music sound="dusk" fade="2"/><tween name="scene.ambient" to="'#fff8e8'" seconds="2"/>
      <!-- The light spreads from where the queen fell. -->
      <spawn extends="sunrise" x="{other.x}" y="{other.y}" as="sun"/>
      <while that="count('pest')">
        <add name="sun.shape.circle" by="5"/><destroy target="{within(sun.x, sun.y, sun.shape.circle, 'pest')}"/><wait seconds="0"/>
      </while>
      <destroy target="sun"/><wait seconds="1"/><push scene="ending" transition="dissolve"/>
    </on>
    <on event="tick" if="red.state == 'stone' and count('lantern') == 0">
      <music sound="dusk" fade="2"/><wait seconds="1"/><push scene="ending" transition="dissolve"/>
    </on>
  </scene>

  <!-- Brings on a pest just out of a gnome's sight. -->
  <routine name="send">
    <var name="kind" type="text"/><var name="far" value="{380 if game.players == 1 else 260}"/>
    <let name="gnome" to="choice(all('gnome'))"/><let name="way" to="random(0, 360)"/>
    <spawn extends="{kind}" x="{gnome.x + cos(way) * far}" y="{gnome.y + sin(way) * far}"/>
  </routine>
</game>
